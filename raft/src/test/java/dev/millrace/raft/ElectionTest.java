package dev.millrace.raft;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.raft.RaftMessage;
import dev.millrace.proto.raft.VoteReply;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ElectionTest {
    private final Cores cores = Cores.founded(3);

    @Test
    @Tag("A14")
    void aDeadLeaderIsReplacedWithoutWaitingAndEveryPromiseFollowsItsSync() {
        cores.kill(1);
        cores.node(2).peerDied(1);
        cores.node(3).peerDied(1);
        cores.settle();

        assertThat(cores.transcript()).isEqualTo("""
                2 > 3  pre-vote?
                3 > 2  yes
                2 syncs term 2, log to 2
                2 > 3  vote?
                3 syncs term 2, log to 2
                3 > 2  yes
                2 > 3  append 1 at 2, committed to 2
                2 syncs term 2, log to 3
                3 syncs term 2, log to 3
                3 > 2  synced to 3
                2 > 3  append 0 at 3, committed to 3
                3 > 2  synced to 3
                """);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    @Tag("A15")
    void theSurvivorWithTheLongerLogWinsEvenIfTheFirstPreVoteCameTooSoon(int ahead) {
        cores.cut(1, 5 - ahead);
        cores.propose(1, "x");
        cores.kill(1);
        cores.node(2).peerDied(1);
        cores.settle();
        assertThat(cores.leaderIds()).isEmpty();

        cores.node(3).peerDied(1);
        cores.runFor(Follower.STAGGER_MS);

        assertThat(cores.leaderIds()).containsExactly(ahead);
        assertThat(cores.committed(5 - ahead)).containsExactly("x");
    }

    @Test
    void twoThatAskAtOnceDoNotSplitTheVote() {
        cores.kill(1);
        cores.node(2).seekLeader(0, "the test says so");
        cores.node(3).seekLeader(0, "the test says so");
        cores.settle();

        assertThat(cores.leaderIds()).containsExactly(2);
        assertThat(cores.node(2).term()).isEqualTo(2);
    }

    @Test
    void aSplitVoteIsRetriedWellWithinATimeOut() {
        cores.isolate(1);
        cores.node(2).campaign("the test says so");
        cores.node(3).campaign("the test says so");
        cores.settle();
        assertThat(cores.leaderIds()).containsExactly(1);

        cores.runFor(160);

        assertThat(cores.leaderIds()).hasSize(2);
    }

    @Test
    void aSilentLeaderIsReplacedAfterTheTimeOutAndNotBefore() {
        cores.kill(1);
        cores.runFor(990);
        assertThat(cores.leaderIds()).isEmpty();

        cores.runFor(420);
        assertThat(cores.leaderIds()).hasSize(1);
    }

    @Test
    @Tag("A15")
    void aVoterThatCannotHearTheLeaderDoesNotDisturbIt() {
        cores.cut(1, 3);
        cores.runFor(10_000);
        cores.heal();

        assertThat(cores.leaderIds()).containsExactly(1);
        assertThat(cores.node(3).term()).isEqualTo(1);
        assertThat(cores.node(3).role().leaderId()).isEqualTo(1);
    }

    @Test
    @Tag("A15")
    void aLeaderThatIsHeardButHearsNothingMakesWay() {
        cores.cut(2, 1);
        cores.cut(3, 1);
        cores.runFor(1800);

        assertThat(cores.leaderIds()).hasSize(1).doesNotContain(1);
    }

    @Test
    @Tag("A15")
    void aVoterThatWasIsolatedReturnsWithoutAnElection() {
        cores.isolate(3);
        cores.runFor(10_000);
        cores.heal();

        assertThat(cores.node(1).term()).isEqualTo(1);
        assertThat(cores.node(3).role().leaderId()).isEqualTo(1);
    }

    @Test
    @Tag("A15")
    void aLeaderThatReachesOnlyAMinorityIsReplaced() {
        Cores five = Cores.founded(5);
        for (int beyond : List.of(3, 4, 5)) {
            five.cut(1, beyond);
            five.cut(beyond, 1);
        }
        five.runFor(2000);

        assertThat(five.leaderIds()).hasSize(1).doesNotContain(1);
    }

    @Test
    @Tag("A17")
    void aVoteForAnotherProcessWithTheSameNodeIdDoesNotCount() {
        cores.isolate(3);
        cores.node(3).campaign("the test says so");
        VoteReply.Builder reply =
                VoteReply.newBuilder().setGranted(true).setCandidate(Identities.of(3, new UUID(7, 7)));

        cores.node(3)
                .receive(RaftMessage.newBuilder()
                        .setSender(cores.node(2).self())
                        .setTerm(2)
                        .setVoteReply(reply)
                        .build());

        assertThat(cores.leaderIds()).containsExactly(1);
    }

    @Test
    void aLeaderWhoseDiskStallsHandsOverAndGoesOnLearningOfCommits() {
        cores.stallDisk(1);
        cores.propose(1, "before");
        cores.runFor(800);
        assertThat(cores.leaderIds()).containsExactly(1);

        cores.runFor(400);
        assertThat(cores.leaderIds()).hasSize(1).doesNotContain(1);
        cores.propose(cores.leaderIds().get(0), "after");
        assertThat(cores.committed(1)).containsExactly("before", "after");
    }

    @Test
    void aLeaderStaysWhenEveryDiskIsAsSlowAsItsOwn() {
        List.of(1, 2, 3).forEach(cores::stallDisk);
        cores.propose(1, "x");
        cores.runFor(5000);
        List.of(2, 3).forEach(cores::resumeDisk);
        cores.runFor(500);
        cores.resumeDisk(1);
        cores.runFor(2000);

        assertThat(cores.node(1).term()).isEqualTo(1);
    }

    @Test
    void slowDisksOnTheFollowersDoNotDeposeTheLeader() {
        cores.stallDisk(2);
        cores.stallDisk(3);
        cores.propose(1, "x");
        cores.runFor(5000);
        cores.resumeDisk(2);

        assertThat(cores.node(1).term()).isEqualTo(1);
        assertThat(cores.committed(1)).containsExactly("x");
    }

    @Test
    void nodesThatWerePausedSuspectNobody() {
        cores.freezeFor(60_000);
        cores.runFor(500);

        assertThat(cores.transcript()).doesNotContain("vote");
        assertThat(cores.leaderIds()).containsExactly(1);
    }

    @Test
    void aHandOverSucceedsWithABareMajorityWhileProposalsKeepComing() {
        cores.kill(2);
        cores.stallDisk(3);
        cores.propose(1, "before");
        assertThat(cores.leader(1).startHandOver()).isTrue();
        cores.propose(1, "during");
        cores.resumeDisk(3);

        assertThat(cores.leaderIds()).containsExactly(3);
        assertThat(cores.committed(1)).containsExactly("before");
    }

    @Test
    void aHandOverThatIsGivenUpCommitsWhatItHeldBackAtThePromisedOffset() {
        cores.stallDisk(2);
        cores.stallDisk(3);
        cores.propose(1, "before");
        cores.leader(1).startHandOver();
        long offset = cores.propose(1, "during");
        cores.runFor(1100);
        cores.resumeDisk(2);

        assertThat(cores.committed(1)).containsExactly("before", "during");
        assertThat(cores.node(1).log().entry(offset).getData().toStringUtf8()).isEqualTo("during");
    }
}
