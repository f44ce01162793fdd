package dev.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.LostLogs;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.RegisterBroker;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class BrokerDecisionsTest {
    private final Story story = new Story(3);
    private final PartitionId synced = story.partitionOn(List.of(1, 2, 3), Map.of());
    private final PartitionId unsynced = story.partitionOn(List.of(1, 2, 3), Map.of("durability", "replicated"));

    @Test
    @Tag("A6")
    void onlyThoseThatLeaveBelowTheMinimumStayEligible() {
        story.fence(1);
        assertThat(story.show(synced)).isEqualTo("leader 2, isr [2, 3]");
        story.fence(2);
        assertThat(story.show(synced)).isEqualTo("leader 3, isr [3], eligible [2]");
        story.fence(3);
        story.activate(1);
        assertThat(story.show(synced)).isEqualTo("no leader, eligible [2, 3]");
        story.activate(2);
        assertThat(story.show(synced)).isEqualTo("leader 2, isr [2], eligible [3]");
        story.send(story.proposal(synced, List.of(1, 2)));
        assertThat(story.show(synced)).isEqualTo("leader 2, isr [1, 2]");
    }

    @Test
    @Tag("A6")
    void theLastReplicaStandingDoesNotLeadAfterLosingItsUnsyncedTail() {
        story.fence(3, 2);
        story.restartAfterCrash(1);
        story.report(unsynced, 1, 0, 5);
        story.stopWaitingForReports();
        assertThat(story.show(unsynced)).isEqualTo("no leader, eligible [2], doubtful [1]");
        story.activate(2);
        assertThat(story.show(unsynced)).isEqualTo("leader 2, isr [2], doubtful [1]");
    }

    @Test
    @Tag("A6")
    void aSyncedDoubtfulReplicaWaitsTenSecondsForAFencedEligibleOne() {
        story.fence(3, 2);
        story.activate(3);
        story.restartAfterCrash(1);
        story.report(synced, 3, 0, 4);
        story.pass(60_000); // the wait counts from the witness's own report
        story.report(synced, 1, 0, 9);
        story.pass(9_999);
        assertThat(story.show(synced)).startsWith("no leader");
        story.pass(1);
        assertThat(story.show(synced)).isEqualTo("leader 1, isr [1], eligible [2]");
    }

    @Test
    @Tag("A6")
    void afterAPowerCutTheHighestLogLeadsThoughItsBrokerWasFirstToLeaveTheIsr() {
        List.of(3, 1, 2).forEach(story::restartAfterCrash);
        assertThat(story.show(unsynced)).isEqualTo("no leader, doubtful [1, 2]");
        story.report(unsynced, 1, 0, 7);
        story.report(unsynced, 2, 0, 8);
        assertThat(story.show(unsynced)).startsWith("no leader");
        story.report(unsynced, 3, 0, 9);
        assertThat(story.show(unsynced)).isEqualTo("leader 3, isr [3], doubtful [1, 2]");
    }

    @Test
    @Tag("A6")
    void anUnsyncedTopicWaitsForEveryDoubtfulReplicaAndASyncedOneOnlyBriefly() {
        List.of(1, 2, 3).forEach(story::restartAfterCrash);
        story.report(synced, 2, 0, 7);
        story.report(unsynced, 2, 0, 7);
        assertThat(story.show(synced)).startsWith("no leader");
        story.stopWaitingForReports();
        assertThat(story.show(synced)).startsWith("leader 2");
        assertThat(story.show(unsynced)).startsWith("no leader");
    }

    @Test
    @Tag("A6")
    void aWitnessThatIsOneFrameShortLosesToTheSecond() {
        List.of(1, 2, 3).forEach(story::restartAfterCrash);
        story.report(synced, 1, 0, 3);
        story.report(synced, 2, 0, 8);
        story.pass(5000);
        assertThat(story.show(synced)).isEqualTo("no leader, doubtful [2, 3]");
        story.report(synced, 3, 0, 9);
        assertThat(story.show(synced)).startsWith("leader 3");
    }

    @Test
    @Tag("A6")
    void ofTwoReplicasTheOneThatIsAFrameShortWaitsForTheOther() {
        PartitionId pair = story.partitionOn(List.of(1, 2), Map.of());
        List.of(1, 2).forEach(story::restartAfterCrash);
        story.report(pair, 1, 0, 8);
        story.pass(LogComparison.SECOND_WITNESS_WAIT_MS - 1);
        story.report(pair, 2, 1, 9);
        assertThat(story.show(pair)).startsWith("leader 2");
    }

    @Test
    @Tag("A6")
    void withAMinimumOfOneABystanderMakesUpTheWitnesssLastFrame() {
        PartitionId lax = story.partitionOn(List.of(1, 2, 3), Map.of("min.insync.replicas", "1"));
        List.of(1, 2, 3).forEach(story::restartAfterCrash);
        story.report(lax, 3, 0, 8);
        assertThat(story.show(lax)).isEqualTo("no leader, doubtful [3]");
        story.report(lax, 2, 0, 9);
        story.pass(LogComparison.BYSTANDER_WAIT_MS);
        assertThat(story.show(lax)).isEqualTo("leader 2, isr [2]");
    }

    @Test
    @Tag("A28")
    void aBystanderThatHasMissedADeletionDoesNotWinATie() {
        List.of(1, 2, 3).forEach(story::restartAfterCrash);
        var tip = new LogReport.Tip(0, 9);
        story.report(synced, 1, tip, tip, 0);
        story.report(synced, 2, tip, tip, 9);
        story.report(synced, 3, tip, tip, 9);
        assertThat(story.show(synced)).startsWith("leader 2");
    }

    @Test
    void theOnlyPossibleWitnessDoesNotWaitForASecond() {
        PartitionId lone = story.partitionOn(List.of(1), Map.of());
        story.restartAfterCrash(1);
        story.report(lone, 1, 0, 9);
        assertThat(story.show(lone)).isEqualTo("leader 1, isr [1]");
    }

    @Test
    @Tag("A26")
    void aDamagedLogVouchesForNothingWhileItsNeighboursStillDo() {
        story.fence(3, 2, 1);
        story.restartDamaged(1, new LostLogs(false, List.of(synced)));
        assertThat(story.show(synced)).isEqualTo("no leader, eligible [2]");
        assertThat(story.show(unsynced)).isEqualTo("no leader, eligible [2], doubtful [1]");
        assertThat(OfflineWarnings.explain(story.state, synced)).contains("waits for brokers [2]", "bring them back");

        story.restartDamaged(2, LostLogs.ALL);
        List.of(1, 2).forEach(nodeId -> story.report(synced, nodeId, 0, nodeId));
        story.stopWaitingForReports();
        assertThat(story.show(synced)).isEqualTo("no leader");
        assertThat(OfflineWarnings.explain(story.state, synced)).contains("last complete replica", "unclean election");

        story.demandLeader(synced);
        assertThat(story.show(synced)).isEqualTo("leader 2, isr [2]");
    }

    @Test
    void aDeposedLeadersPrivateTailDoesNotBeatRecordsCommittedAfterIt() {
        story.fence(1); // it had sent record 10, of epoch 0, to broker 3 alone
        story.fence(2); // it led in epoch 1, and wrote its own record 10
        story.activate(1);
        story.send(story.proposal(synced, List.of(1, 3))); // under broker 3, the first record 10 is committed
        List.of(1, 2, 3).forEach(story::restartAfterCrash);

        story.report(synced, 1, 0, 11);
        story.report(synced, 2, 1, 11);
        story.report(synced, 3, 0, 11);
        assertThat(story.show(synced)).startsWith("leader 1");
    }

    @Test
    void aReportLapsesWithTheRunThatMadeIt() {
        List.of(1, 2, 3).forEach(story::restartAfterCrash);
        story.report(synced, 1, 0, 9);
        story.restartWiped(1);
        story.report(synced, 2, 0, 7);
        story.stopWaitingForReports();
        assertThat(story.show(synced)).startsWith("leader 2");
    }

    @Test
    @Tag("A26")
    void anEmptyReplicaNeverLeads() {
        PartitionId lone = story.partitionOn(List.of(1), Map.of());
        story.fence(3, 2, 1);
        story.restartWiped(1);
        story.report(lone, 1, -1, 0);
        story.stopWaitingForReports();
        assertThat(story.show(synced)).isEqualTo("no leader, eligible [2]");
        assertThat(story.show(lone)).isEqualTo("no leader");
    }

    @Test
    void aRestartedBrokerNeverResumesALeaderEpoch() {
        PartitionId lone = story.partitionOn(List.of(1), Map.of());
        story.restartCleanly(1);
        assertThat(story.show(lone)).isEqualTo("leader 1, isr [1]");
        assertThat(story.partition(lone).leaderEpoch()).isEqualTo(2);
    }

    @Test
    void registeringAgainFromTheSameRunChangesNothing() {
        RegisterBroker run = story.run(story.state.image().broker(1).storageId(), false);
        assertThat(story.register(1, run, true).value()).isEqualTo(2);
        story.activate(1);
        var before = story.state;
        assertThat(story.register(1, run, true).value()).isEqualTo(2);
        assertThat(story.state).isSameAs(before);
    }

    @Test
    @Tag("A20")
    void aSecondProcessCannotTakeTheIdOfALiveBroker() {
        RegisterBroker impostor = story.run(story.newId(), true);
        assertThat(story.register(1, impostor, true).failure().code()).isEqualTo(ErrorCode.DUPLICATE_BROKER);
        assertThat(story.show(synced)).isEqualTo("leader 1, isr [1, 2, 3]");
    }

    @Test
    void aStoppingBrokerKeepsOnlyWhatNobodyElseCanLead() {
        PartitionId lone = story.partitionOn(List.of(1), Map.of());
        story.beginStop(1);
        assertThat(story.show(synced)).isEqualTo("leader 2, isr [2, 3]");
        assertThat(story.show(lone)).isEqualTo("leader 1, isr [1]");
        story.fence(1);
        assertThat(story.show(lone)).isEqualTo("no leader, eligible [1]");
    }

    @Test
    void aLowerMinimumEndsEligibilityWhereCommitsResume() {
        PartitionId offline = story.partitionOn(List.of(2, 3), Map.of());
        story.fence(3, 2);
        story.setDefaults(Map.of("min.insync.replicas", "1"));
        assertThat(story.show(synced)).isEqualTo("leader 1, isr [1]");
        assertThat(story.show(offline)).isEqualTo("no leader, eligible [2, 3]");
    }
}
