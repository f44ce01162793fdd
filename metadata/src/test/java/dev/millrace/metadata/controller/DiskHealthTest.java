package dev.millrace.metadata.controller;

import static dev.millrace.proto.DiskHealth.FULL;
import static dev.millrace.proto.DiskHealth.HEALTHY;
import static dev.millrace.proto.DiskHealth.OFFLINE;
import static dev.millrace.proto.DiskHealth.STALLED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.controller.Story.Proposal;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.metadata.ElectionReason;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What full, stalled and failed disks, and leaders that resign, do to a partition. */
class DiskHealthTest {
    private final Story story = new Story(3);
    private final PartitionId id = story.partitionOn(List.of(1, 2, 3), Map.of());

    @Test
    void asDisksFillThePartitionKeepsALeaderAndItsMinimum() {
        story.disk(FULL, 1);
        assertThat(story.show(id)).isEqualTo("leader 2, isr [2, 3]");
        assertThat(story.lastElection().getElection()).isEqualTo(ElectionReason.ELECTION_REASON_UNHEALTHY_DISK);
        story.disk(FULL, 2);
        assertThat(story.show(id)).isEqualTo("leader 3, isr [2, 3]");
        story.disk(FULL, 3);
        assertThat(story.show(id)).isEqualTo("leader 3, isr [2, 3]");

        story.disk(HEALTHY, 1);
        story.send(story.proposal(id, List.of(1, 2, 3)));
        assertThat(story.show(id)).isEqualTo("leader 1, isr [1, 2, 3]");
        story.disk(HEALTHY, 3);
        assertThat(story.show(id)).isEqualTo("leader 1, isr [1, 3]");
    }

    @Test
    @Tag("A8")
    void aLateExpansionIsRefusedIfItsMembersDiskHasSinceGoneBad() {
        story.send(story.proposal(id, List.of(1, 2)));
        for (DiskHealth fate : List.of(FULL, STALLED, OFFLINE)) {
            Proposal expansion = story.proposal(id, List.of(1, 2, 3));
            story.disk(fate, 3);
            assertThat(story.send(expansion)).contains(ErrorCode.INELIGIBLE_REPLICA);
        }
    }

    @Test
    void fullBrokersLeadWhenNoOtherCanAndMakeUpTheMinimumSoThatReadsGoOn() {
        story.fence(3, 2, 1);
        story.disk(FULL, 1, 2, 3);
        List.of(1, 2, 3).forEach(story::activate);
        assertThat(story.show(id)).isEqualTo("leader 1, isr [1], eligible [2]");
        assertThat(story.send(story.proposal(id, List.of(1, 2)))).isEmpty();
        assertThat(story.send(story.proposal(id, List.of(1, 2, 3)))).contains(ErrorCode.INELIGIBLE_REPLICA);
    }

    @Test
    void aStalledLoneLeaderYieldsToAHealthyEligibleReplicaAndStaysDeposed() {
        story.fence(3, 2);
        story.disk(STALLED, 1);
        story.activate(3);
        assertThat(story.show(id)).isEqualTo("leader 1, isr [1], eligible [2]");
        story.activate(2);
        assertThat(story.show(id)).isEqualTo("leader 2, isr [2], eligible [1]");
        story.disk(STALLED, 2);
        assertThat(story.show(id)).isEqualTo("leader 2, isr [2], eligible [1]");
    }

    @Test
    @Tag("A26")
    void anOfflineDiskCountsAsACrash() {
        story.fence(3, 2);
        story.disk(OFFLINE, 1);
        assertThat(story.show(id)).isEqualTo("no leader, eligible [2], doubtful [1]");
        assertThat(story.state.isLive(1)).isFalse();
    }

    @Test
    void newTopicsAvoidUnhealthyBrokersWhereTheyCan() {
        story.disk(FULL, 1);
        story.create(Story.topic("narrow", 6, 2));
        story.create(Story.topic("wide", 6, 3));
        assertThat(story.state.image().topic("narrow").partitions())
                .allSatisfy(p -> assertThat(p.replicas()).doesNotContain(1));
        assertThat(story.state.image().topic("wide").partitions())
                .allSatisfy(p -> assertThat(p.isr()).containsOnly(2, 3).contains(p.leader()));

        story.disk(FULL, 2, 3);
        assertThat(story.show(story.partitionOn(List.of(1, 2, 3), Map.of()))).isEqualTo("leader 1, isr [1, 2, 3]");
    }

    @Test
    void aLeaderResignsToWhoeverHoldsEveryCommittedRecord() {
        story.resign(id);
        assertThat(story.show(id)).isEqualTo("leader 2, isr [2, 3]");
        assertThat(story.lastElection().getElection()).isEqualTo(ElectionReason.ELECTION_REASON_RESIGNATION);
        story.fence(3);
        story.resign(id);
        assertThat(story.show(id)).isEqualTo("leader 2, isr [2], eligible [3]");
        story.activate(3);
        story.resign(id);
        assertThat(story.show(id)).isEqualTo("leader 3, isr [3], eligible [2]");
    }

    @Test
    @Tag("A6")
    void aLeaderDoesNotResignToAReplicaThatHasCrashedMeanwhile() {
        List.of(3, 2).forEach(story::restartAfterCrash); // either may have cut a damaged last frame
        story.resign(id);
        assertThat(story.show(id)).isEqualTo("leader 1, isr [1], doubtful [2]");
    }
}
