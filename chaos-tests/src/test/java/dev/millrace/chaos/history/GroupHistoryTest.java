package dev.millrace.chaos.history;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.chaos.history.Anomaly.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class GroupHistoryTest {
    private final List<Kind> found = new ArrayList<>();
    private final History history = new History(() -> 0, anomaly -> found.add(anomaly.kind()));
    private final Partition orders = history.partition("orders-0");
    private GroupHistory group = new GroupHistory(history, "billing", false);

    @Test
    void aPartitionThatChangesHandsIsReadOnFromTheLastCommit() {
        Member ann = owner("ann", 0, 5);
        ann.commit(orders, 3).succeeded();
        ann.released(orders);
        owner("bob", 3, 7).commit(orders, 7).succeeded();
        told(7);

        assertThat(found).isEmpty();
        assertThat(group.readEnd(orders)).isEqualTo(7);
    }

    @Test
    void twoOwnersAreFoundOnceBothHaveShownThatTheyAreMembers() {
        Member ann = owner("ann", 0, 2);
        Commit early = ann.commit(orders, 2);
        owner("bob", 0, 2).commit(orders, 2).succeeded();
        early.succeeded();
        ann.commit(orders, 2).failed();
        assertThat(found).as("ann may have been dropped").isEmpty();

        ann.commit(orders, 2).succeeded();
        assertThat(found).containsExactly(Kind.TWO_OWNERS);
    }

    @Test
    void anAcknowledgedCommitMustBeFoundByWhoeverAsksLater() {
        Member ann = owner("ann", 0, 5);
        ann.commit(orders, 2).succeeded();
        var askedBefore = group.lookUp("the operator", orders);
        ann.commit(orders, 4).succeeded();
        askedBefore.accept(OptionalLong.of(2));
        assertThat(found).isEmpty();

        told(2);
        group.lookUp("the operator", orders).accept(OptionalLong.empty());
        assertThat(found).containsExactly(Kind.COMMIT_LOST, Kind.COMMIT_LOST);
    }

    @Test
    void aSuccessorMustNotBeginBeforeAnAcknowledgedCommit() {
        Member ann = owner("ann", 0, 5);
        ann.commit(orders, 5).succeeded();
        ann.ended();
        owner("bob", 0, 1).commit(orders, 1).succeeded();

        assertThat(found).containsExactly(Kind.COMMIT_LOST);
    }

    @Test
    void aCommitOfUnknownOutcomeMayTakeEffectButNotBeUndone() {
        Member ann = owner("ann", 0, 5);
        ann.commit(orders, 2).succeeded();
        ann.commit(orders, 4);
        told(2);
        told(4);
        assertThat(found).isEmpty();

        told(2);
        assertThat(found).containsExactly(Kind.COMMIT_WENT_BACK);
    }

    @Test
    void aStartThatOnlyACommitExplainsShowsThatItTookEffect() {
        Member ann = owner("ann", 0, 5);
        ann.commit(orders, 2).succeeded();
        ann.commit(orders, 5);
        ann.ended();
        owner("bob", 5, 5);
        told(2);

        assertThat(found).containsExactly(Kind.COMMIT_WENT_BACK);
    }

    @Test
    void aMemberThatThawsAndBeginsAtTheEndShowsNothingOfACommitOfThatOffset() {
        group = new GroupHistory(history, "billing", true);
        Member frozen = group.member("ann");
        frozen.assigned(orders);
        Member bob = owner("bob", 1, 5);
        bob.commit(orders, 2).succeeded();
        bob.commit(orders, 5);
        frozen.startsAt(orders, 5);
        told(2);

        assertThat(found).isEmpty();
    }

    @Test
    void aMemberThatThawsAndBeginsAtAnOldCommitShowsNothingOfALaterOneOfThatOffset() {
        group.commitFromOutside("the operator", orders, 2).succeeded();
        Member frozen = group.member("ann");
        frozen.assigned(orders);
        group.commitFromOutside("the operator", orders, 5).succeeded();
        group.commitFromOutside("the operator", orders, 2);
        frozen.startsAt(orders, 2);
        told(5);

        assertThat(found).isEmpty();
    }

    @Test
    void anOutsiderMayMoveTheGroupEitherWayAtAnyTimeUntilItIsAnswered() {
        group.commitFromOutside("the operator", orders, 1);
        group.commitFromOutside("the operator", orders, 9).succeeded();
        told(9);
        told(1);

        assertThat(found).isEmpty();
    }

    @Test
    void aRefusedCommitMustNotBeFound() {
        owner("ann", 0, 5).commit(orders, 5).failed();
        told(5);

        assertThat(found).containsExactly(Kind.FOREIGN_COMMIT);
    }

    @Test
    void noRecordMayBePassedBy() {
        Member ann = owner("ann", 0, 2);
        ann.read(orders, 3);
        ann.commit(orders, 6);
        ann.ended();
        owner("bob", 5, 5);

        assertThat(found).containsExactly(Kind.SKIPPED, Kind.SKIPPED, Kind.SKIPPED);
    }

    @Test
    void aGroupThatBeginsAtTheEndStillReadsAnAddedPartitionFromItsStart() {
        group = new GroupHistory(history, "billing", true);
        Member ann = owner("ann", 40, 42);
        assertThat(found).isEmpty();

        Partition added = history.partition("orders-1");
        group.added(added);
        ann.assigned(added);
        ann.read(added, 10);
        assertThat(found).containsExactly(Kind.SKIPPED);
    }

    private Member owner(String name, long start, long end) {
        Member member = group.member(name);
        member.assigned(orders);
        member.startsAt(orders, start);
        LongStream.range(start, end).forEach(offset -> member.read(orders, offset));
        return member;
    }

    private void told(long offset) {
        group.lookUp("the operator", orders).accept(OptionalLong.of(offset));
    }
}
