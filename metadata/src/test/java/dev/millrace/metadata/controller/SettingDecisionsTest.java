package dev.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.state.ClusterState;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class SettingDecisionsTest {
    private static final String MIN_ISR = "min.insync.replicas";

    private final Story story = new Story(3);
    private final PartitionId id = story.partitionOn(List.of(1, 2, 3), Map.of("durability", "replicated"));

    @Test
    void aMinimumThatTheTopicCanNeverMeetIsRefused() {
        ClusterState before = story.state;
        Failure failure = story.alter(id, MIN_ISR, "4").failure();
        assertThat(failure.code()).isEqualTo(ErrorCode.INVALID_SETTING);
        assertThat(failure.message()).contains("replication factor of 3");
        assertThat(story.state).isSameAs(before);
    }

    @Test
    void eligibilityFollowsTheMinimum() {
        story.fence(3);
        story.alter(id, MIN_ISR, "3");
        story.fence(2);
        assertThat(story.show(id)).isEqualTo("leader 1, isr [1], eligible [2]");
        story.alter(id, MIN_ISR, "1");
        assertThat(story.show(id)).isEqualTo("leader 1, isr [1]");
    }

    @Test
    void aLowerMinimumLetsAFullReplicaLeave() {
        story.fence(3);
        story.disk(DiskHealth.FULL, 2);
        story.alter(id, MIN_ISR, "1");
        assertThat(story.show(id)).isEqualTo("leader 1, isr [1]");
    }

    @Test
    @Tag("A6")
    void syncingFromNowOnDoesNotVouchForAReplicaThatCrashedBefore() {
        story.fence(3, 2);
        story.restartAfterCrash(1);
        story.report(id, 1, 0, 5);
        story.alter(id, "durability", "synced");
        story.stopWaitingForReports();
        assertThat(story.show(id)).isEqualTo("no leader, eligible [2], doubtful [1]");

        story.activate(2);
        story.send(story.proposal(id, List.of(1, 2)));
        assertThat(story.partition(id).latelyUnsynced()).isFalse();
    }
}
