package dev.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.controller.Story.Proposal;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class IsrDecisionsTest {
    private final Story story = new Story(4);
    private final PartitionId id = story.partitionOn(List.of(1, 2, 3), Map.of());

    @Test
    @Tag("A7")
    void aProposalThatWasTakenIsNeitherRefusedNorTakenAgainWhenItIsResent() {
        Proposal shrink = story.proposal(id, List.of(1, 2));
        assertThat(story.send(shrink)).isEmpty();
        assertThat(story.show(id)).isEqualTo("leader 1, isr [1, 2]");
        story.send(story.proposal(id, List.of(1, 2, 3)));

        assertThat(story.send(shrink)).isEmpty();
        assertThat(story.show(id)).isEqualTo("leader 1, isr [1, 2, 3]");
        assertThat(story.partition(id).leaderEpoch()).isZero();
    }

    @Test
    @Tag("A8")
    void aLateExpansionIsRefusedIfItsMemberHasSinceRestartedStoppedOrBeenFenced() {
        story.send(story.proposal(id, List.of(1, 2)));
        for (IntConsumer fate : List.<IntConsumer>of(story::restartWiped, story::beginStop, story::fence)) {
            story.restartCleanly(3);
            Proposal expansion = story.proposal(id, List.of(1, 2, 3));
            fate.accept(3);
            assertThat(story.send(expansion)).contains(ErrorCode.INELIGIBLE_REPLICA);
            assertThat(story.show(id)).isEqualTo("leader 1, isr [1, 2]");
        }
    }

    @Test
    @Tag("A7")
    void aRefusalStandsThoughACopyArrivesAfterItsCauseHasGone() {
        story.fence(3);
        Proposal expansion = story.proposal(id, List.of(1, 2, 3));
        assertThat(story.send(expansion)).contains(ErrorCode.INELIGIBLE_REPLICA);
        story.activate(3);
        story.send(expansion);
        assertThat(story.show(id)).isEqualTo("leader 1, isr [1, 2]");
    }

    @Test
    void onlyTheLeaderMayProposeAndOnlyItselfWithOtherReplicas() {
        assertThat(story.send(new Proposal(2, story.proposal(id, List.of(1, 2)).request())))
                .contains(ErrorCode.FENCED_LEADER_EPOCH);
        assertThat(story.send(story.proposal(id, List.of(2, 3)))).contains(ErrorCode.INVALID_REQUEST);
        assertThat(story.send(story.proposal(id, List.of(1, 4)))).contains(ErrorCode.INVALID_REQUEST);
        assertThat(story.partition(id).partitionEpoch()).isZero();
    }
}
