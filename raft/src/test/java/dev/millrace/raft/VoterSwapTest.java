package dev.millrace.raft;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.raft.Entry;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("A17")
class VoterSwapTest {
    private final Cores cores = Cores.founded(3);

    @Test
    @Tag("A16")
    void aWipedVoterIsRemovedAndThenAddedAndThenCounts() {
        cores.wipe(3);
        cores.runFor(1500);
        assertThat(votersOverTime(cores, 1)).containsExactly(List.of(1, 2, 3), List.of(1, 2), List.of(1, 2, 3));

        cores.kill(2);
        cores.propose(1, "x");
        assertThat(cores.committed(3)).containsExactly("x");
    }

    @Test
    void twoOfFiveAreSwappedOneChangeAtATime() {
        Cores five = Cores.founded(5);
        five.wipe(4);
        five.wipe(5);
        five.runFor(2000);

        assertThat(votersOverTime(five, 1)).extracting(List::size).containsExactly(5, 4, 5, 4, 5);
    }

    @Test
    @Tag("A16")
    void aNodeIsNotSwappedInUntilItHasSyncedTheLog() {
        cores.wipe(3);
        cores.stallDisk(3);
        cores.runFor(5000);

        assertThat(votersOverTime(cores, 1)).hasSize(1);
    }

    @Test
    void noChangeIsMadeBeforeACommitInTheLeadersTerm() {
        cores.wipe(3);
        cores.runFor(500);
        cores.stallDisk(2);
        cores.node(1).campaign("the test says so");
        cores.node(1).become(new Leader(cores.node(1)), "the test says so");
        cores.runFor(5000);

        assertThat(cores.leader(1).isEstablished()).isFalse();
        assertThat(votersOverTime(cores, 1)).hasSize(1);
    }

    @Test
    void theAdditionWaitsForTheRemovalToCommit() {
        cores.stallDisk(2);
        cores.wipe(3);
        cores.runFor(5000);
        assertThat(voterIds(1)).containsExactly(1, 2);

        cores.resumeDisk(2);
        cores.runFor(100);
        assertThat(cores.node(1).isVoter(cores.node(3).self())).isTrue();
    }

    @Test
    void theNextLeaderFinishesASwapThatADeadOneBegan() {
        cores.wipe(3);
        cores.runUntil(() -> voterIds(2).size() == 2);
        RaftCore leader = cores.node(1);
        cores.kill(1);
        cores.runFor(3000);
        cores.startAsItWas(leader);

        cores.runUntil(() -> cores.node(3).isVoter(cores.node(3).self()));
        assertThat(cores.node(1).term()).isGreaterThan(1);
    }

    @Test
    void aNewVoterThatHasNotHeardOfItsSeatStillVotes() {
        cores.wipe(3);
        cores.runUntil(() -> voterIds(2).size() == 2);
        cores.cut(1, 3);
        cores.runUntil(() -> voterIds(2).size() == 3);
        cores.kill(1);

        cores.runUntil(() -> cores.leaderIds().equals(List.of(2)));
    }

    @Test
    void aRemovalThatWasNotCommittedIsUndoneWhenTheOldDiskReturnsAndOutvotesIt() {
        RaftCore oldDisk = cores.wipe(3);
        cores.runFor(900);
        cores.cut(1, 2);
        cores.runUntil(() -> voterIds(1).size() == 2);
        cores.propose(1, "lost");
        cores.isolate(1);
        cores.kill(3);
        cores.startAsItWas(oldDisk);
        cores.runFor(3000);
        cores.propose(cores.leaderIds().get(0), "kept");
        cores.heal();

        assertThat(cores.node(1).isVoter(oldDisk.self())).isTrue();
        assertThat(cores.committed(1)).containsExactly("kept");
    }

    @Test
    void anOldDiskThatReturnsAfterTheSwapElectsNobodyUntilItIsSwappedInItself() {
        RaftCore oldDisk = cores.wipe(3);
        cores.runFor(1500);
        cores.isolate(2);
        cores.propose(1, "x");
        cores.heal();
        cores.isolate(1);
        cores.kill(3);
        cores.startAsItWas(oldDisk);
        cores.runFor(5000);
        assertThat(cores.leaderIds()).isEmpty();

        cores.heal();
        cores.runUntil(() -> cores.node(1).isVoter(oldDisk.self()));
        assertThat(cores.committed(3)).containsExactly("x");
    }

    @Test
    void twoProcessesThatKeepOustingEachOtherChangeNothing() {
        RaftCore other = cores.wipe(3);
        for (int round = 0; round < 20; round++) {
            cores.runFor(300);
            RaftCore ousted = cores.node(3);
            cores.kill(3);
            cores.startAsItWas(other);
            other = ousted;
        }

        assertThat(votersOverTime(cores, 1)).hasSize(1);
    }

    @Test
    @Tag("A47")
    void aVoterThatWaitsForAMajorityNamesTheNodesThatLostTheirLogs() {
        cores.wipe(1);
        cores.wipe(2);
        cores.runFor(2000);

        assertThat(StatusReport.whyLeaderless(cores.node(3))).contains("Nodes [1, 2] have lost the logs");
    }

    private List<Integer> voterIds(int id) {
        return Memberships.voterIds(cores.node(id).log().membership());
    }

    private static List<List<Integer>> votersOverTime(Cores cores, int id) {
        RaftLog log = cores.node(id).log();
        return LongStream.range(0, log.end())
                .mapToObj(log::entry)
                .filter(Entry::hasMembership)
                .map(entry -> Memberships.voterIds(entry.getMembership()))
                .toList();
    }
}
