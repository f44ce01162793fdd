package dev.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.controller.LogReport.Tip;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.metadata.ElectionReason;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class UncleanElectionTest {
    private static final String UNCLEAN = "unclean.leader.election.enable";

    private final Story story = new Story(4);
    private final PartitionId id = story.partitionOn(List.of(1, 2, 3, 4), Map.of("min.insync.replicas", "2"));

    @Test
    void thePartitionStaysOfflineUntilTheSettingIsTurnedOn() {
        leaveOnlyStaleReplicas();
        story.report(id, 3, 0, 5);
        story.report(id, 4, 0, 7);
        story.pass(600_000);
        assertThat(story.show(id)).isEqualTo("no leader, eligible [1, 2]");

        story.setLiveDefault(UNCLEAN, "true");
        assertThat(story.show(id)).isEqualTo("leader 4, isr [4]");
        assertThat(story.partition(id).uncleanEpoch())
                .isEqualTo(story.partition(id).leaderEpoch());
        assertThat(story.lastElection().getElection()).isEqualTo(ElectionReason.ELECTION_REASON_UNCLEAN);
        assertThat(story.lastElection().getLoss().getFromOffset()).isEqualTo(7);
        assertThat(story.lastElection().getLoss().getAbsentList()).containsExactly(1, 2);
    }

    @Test
    void aCompleteReplicaThatReturnsWithinAMomentLosesNothing() {
        story.alter(id, UNCLEAN, "true");
        leaveOnlyStaleReplicas();
        story.report(id, 3, 0, 5);
        story.pass(LogComparison.UNCLEAN_WAIT_MS - 1);
        story.activate(2);
        assertThat(story.show(id)).isEqualTo("leader 2, isr [2], eligible [1]");
    }

    @Test
    void theFormerLeaderHasNoClaimOnceAnotherLogHasBeenChosen() {
        leaveOnlyStaleReplicas();
        story.report(id, 3, 0, 5);
        story.demandLeader(id);
        story.fence(3);
        story.activate(1);
        assertThat(story.show(id)).isEqualTo("no leader, eligible [3]");
    }

    @Test
    void aPrivateTailOfALaterEpochLosesToRecordsThatAreKnownToBeCommitted() {
        leaveOnlyStaleReplicas();
        story.report(id, 3, new Tip(1, 11), new Tip(0, 10));
        story.report(id, 4, new Tip(0, 900), new Tip(0, 800));
        story.demandLeader(id);
        assertThat(story.show(id)).startsWith("leader 4");
    }

    @Test
    void aLongLogThatWasGivenUpBeforeLosesToWhatHasBeenCommittedSince() {
        leaveOnlyStaleReplicas();
        story.report(id, 3, new Tip(2, 11), new Tip(2, 11));
        story.report(id, 4, new Tip(0, 900), new Tip(0, 800));
        story.demandLeader(id);
        assertThat(story.show(id)).startsWith("leader 3");
    }

    private void leaveOnlyStaleReplicas() {
        story.fence(4, 3, 2, 1);
        story.activate(3);
        story.activate(4);
    }
}
