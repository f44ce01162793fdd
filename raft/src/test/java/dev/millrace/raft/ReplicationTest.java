package dev.millrace.raft;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.raft.RaftMessage;
import dev.millrace.proto.raft.Receipt;
import dev.millrace.proto.raft.SnapshotBody;
import dev.millrace.proto.raft.SnapshotPiece;
import dev.millrace.proto.raft.Tip;
import dev.millrace.proto.raft.VoteReply;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ReplicationTest {
    private final Cores cores = Cores.founded(3);

    @Test
    @Tag("A14")
    void theLeaderSendsWhileItWritesAndCountsItselfOnlyOnceSynced() {
        cores.kill(3);
        cores.stallDisk(1);
        cores.propose(1, "x");
        assertThat(cores.transcript()).isEqualTo("""
                1 > 2  append 1 at 2, committed to 2
                2 syncs term 1, log to 3
                2 > 1  synced to 3
                """);
        assertThat(cores.committed(1)).isEmpty();

        cores.resumeDisk(1);
        assertThat(cores.transcript()).isEqualTo("""
                1 syncs term 1, log to 3
                1 > 2  append 0 at 3, committed to 3
                2 > 1  synced to 3
                """);
        assertThat(cores.committed(2)).containsExactly("x");
    }

    @Test
    void proposalsThatArriveDuringAWriteShareTheNext() {
        cores.stallDisk(1);
        List.of("a", "b", "c", "d").forEach(data -> cores.propose(1, data));
        cores.resumeDisk(1);

        assertThat(cores.transcript().lines().filter(line -> line.startsWith("1 syncs")))
                .containsExactly("1 syncs term 1, log to 3", "1 syncs term 1, log to 6");
    }

    @Test
    void anObserverGetsAnEntryWhenItIsCommittedAndItsReceiptsCountForNothing() {
        cores.startEmpty(9);
        cores.stallDisk(2);
        cores.stallDisk(3);
        cores.propose(1, "x");
        assertThat(cores.node(9).log().end()).isEqualTo(2);
        assertThat(cores.committed(1)).isEmpty();

        cores.resumeDisk(2);
        assertThat(cores.committed(9)).containsExactly("x");
        assertThat(cores.node(9).role().leaderId()).isEqualTo(1);
    }

    @Test
    void aDeposedLeadersUncommittedEntriesAreReplaced() {
        cores.isolate(1);
        cores.propose(1, "lost");
        cores.runFor(2000);
        cores.propose(cores.leaderIds().get(0), "kept");
        cores.heal();

        assertThat(cores.committed(1)).containsExactly("kept");
    }

    @Test
    @Tag("A14")
    void copiesOfAnEarlierTermsEntryDoNotCommitIt() {
        cores.kill(3);
        cores.cut(1, 2);
        long offset = cores.propose(1, "old");
        cores.stallDisk(2);
        cores.heal();
        cores.node(1).campaign("the test says so");
        cores.node(1)
                .receive(fromNodeTwo()
                        .setVoteReply(VoteReply.newBuilder()
                                .setGranted(true)
                                .setCandidate(cores.node(1).self()))
                        .build());
        cores.settle();

        cores.node(1)
                .receive(fromNodeTwo()
                        .setReceipt(Receipt.newBuilder().setEnd(offset + 1))
                        .build());
        assertThat(cores.committed(1)).isEmpty();

        cores.resumeDisk(2);
        assertThat(cores.committed(1)).containsExactly("old");
    }

    @Test
    void aFollowerThatDoesNotAnswerIsSentNoMoreThanTheWindow() {
        cores.cut(1, 3);
        String large = "x".repeat(100_000);
        IntStream.range(0, 100).forEach(i -> cores.propose(1, large));

        assertThat(cores.lost().stream()
                        .mapToInt(RaftMessage::getSerializedSize)
                        .sum())
                .isBetween(Replica.IN_FLIGHT_BYTES_MAX, Replica.IN_FLIGHT_BYTES_MAX + Replica.MESSAGE_BYTES);
        cores.heal();
        assertThat(cores.committed(3)).hasSize(100);
    }

    @Test
    @Tag("A18")
    void aSnapshotThatIsDamagedOnTheWayIsNotInstalled() throws IOException {
        Tip tip = Tip.newBuilder().setEnd(50).setTerm(1).build();
        byte[] bytes = Snapshot.encode(SnapshotBody.newBuilder().setTip(tip).build())
                .bytes()
                .toByteArray();
        bytes[10] ^= 1;

        cores.node(2)
                .receive(RaftMessage.newBuilder()
                        .setSender(cores.node(1).self())
                        .setTerm(1)
                        .setSnapshotPiece(SnapshotPiece.newBuilder()
                                .setData(ByteString.copyFrom(bytes))
                                .setLast(true))
                        .build());
        cores.settle();

        assertThat(cores.transcript()).startsWith("2 > 1  go back to 2");
        assertThat(cores.node(2).log().snapshot()).isEmpty();
    }

    @Test
    @Tag("A18")
    void aNodeOfAnotherClusterIsIgnored() {
        cores.node(1).receive(fromNodeTwo().setClusterId("other").setTerm(99).build());

        assertThat(cores.leaderIds()).containsExactly(1);
    }

    private RaftMessage.Builder fromNodeTwo() {
        return RaftMessage.newBuilder()
                .setSender(cores.node(2).self())
                .setTerm(cores.node(1).term());
    }
}
