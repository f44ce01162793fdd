package dev.millrace.coordinator.shard;

import static dev.millrace.coordinator.MemberRef.OUTSIDER;
import static dev.millrace.coordinator.shard.TestCoordinator.RETENTION_MS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.MemberRef;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("A43")
class AddedPartitionsTest {
    private final TestCoordinator node = new TestCoordinator();

    @Test
    void aPartitionAddedUnderASubscriptionIsReadFromItsLogStart() {
        node.join("a", "orders");
        node.topics.grow("orders", 3);
        node.logs.starts.put(node.orders(2), Result.ok(40L));

        assertThat(node.offsets(node.orders(0), node.orders(2))).containsExactly("orders-2@40");
        assertThat(node.offsets()).containsExactly("orders-2@40");
    }

    @Test
    void aCommitTakesThePlaceOfTheStart() {
        MemberRef member = node.joinClassic("", "orders");
        node.topics.grow("orders", 3);

        node.commit(member, node.orders(2), 9);

        assertThat(node.offsets(node.orders(2))).containsExactly("orders-2@9");
    }

    @Test
    void partitionsThatWereThereBeforeTheGroupAreLeftToTheClient() {
        node.topics.grow("orders", 3);
        node.topics.create("refunds", 1);
        node.join("a", "orders", "refunds");

        node.failOver();

        assertThat(node.offsets()).isEmpty();
    }

    @Test
    void theBaselineIsStoredByTheTimeThatAMemberHearsOfItsPartitions() {
        node.join("a", "orders");

        node.failOver(() -> node.topics.grow("orders", 3));

        assertThat(node.offsets()).containsExactly("orders-2@0");
    }

    @Test
    void aPartitionAddedWhileTheGroupIsEmptyIsNotSkippedOnItsReturn() {
        MemberRef member = node.join("a", "orders");
        node.commit(member, node.orders(0), 5);
        node.leave(member);
        node.simulation.runFor(RETENTION_MS / 2);

        node.failOver(() -> node.topics.grow("orders", 3));
        node.join("b", "orders");

        assertThat(node.offsets(node.orders(1), node.orders(2))).containsExactly("orders-2@0");
    }

    @Test
    void aGroupThatOnlyCommitsIsCoveredFromItsFirstCommit() {
        node.commit(OUTSIDER, node.orders(0), 5);
        node.failOver(() -> node.topics.grow("orders", 3));

        node.commit(OUTSIDER, node.orders(0), 6);

        assertThat(node.offsets()).containsExactly("orders-0@6", "orders-2@0");
    }

    @Test
    void topicsCreatedUnderANameOrAPatternAreReadFromTheirStart() {
        node.joinClassic("", "refunds");
        node.joinByPattern("b", "audit-.*");

        node.topics.create("refunds", 1);
        node.topics.create("audit-eu", 1);
        node.topics.create("other", 1);

        assertThat(node.offsets()).containsExactly("audit-eu-0@0", "refunds-0@0");
    }

    @Test
    void aTopicThatAClassicMemberAwaitsIsReadFromItsStartHoweverLateItNotices() {
        node.joinClassic("", "refunds");

        node.topics.create("refunds", 1);
        node.simulation.runFor(RETENTION_MS);

        assertThat(node.offsets()).containsExactly("refunds-0@0");
    }

    @Test
    @Tag("A13")
    void topicsCreatedOrMadeAgainWhileNoCoordinatorIsUpAreReadFromTheirStart() {
        node.commit(node.joinByPattern("a", "orders|refunds"), node.orders(0), 5);

        node.failOver(() -> {
            node.topics.delete("orders");
            node.topics.create("orders", 1);
            node.topics.create("refunds", 1);
        });

        assertThat(node.offsets()).containsExactly("orders-0@0", "refunds-0@0");
    }

    @Test
    void aClientThatMatchesItsOwnPatternMayTakeMinutesToNoticeATopic() {
        MemberRef member = node.joinClassic("", "orders");
        node.topics.create("orders-old", 1);
        node.simulation.runFor(6 * 60_000);
        node.topics.create("orders-new", 1);
        node.end();
        node.open();
        node.simulation.runFor(5 * 60_000);

        node.joinClassic(member.memberId(), "orders", "orders-old", "orders-new");

        assertThat(node.offsets()).containsExactly("orders-new-0@0");
    }

    @Test
    void aPartitionThatThisNodeHasYetToHearOfIsNeverTakenForNoOffset() {
        node.commit(OUTSIDER, node.orders(0), 5);

        assertThat(node.offsets(node.orders(2))).containsExactly("orders-2@0");
    }

    @Test
    void aStartThatCannotBeFoundIsNeverTakenForNoOffset() {
        node.join("a", "orders");
        node.topics.grow("orders", 4);
        node.logs.starts.put(
                node.orders(2), ErrorCode.LEADER_NOT_AVAILABLE.because("down").asResult());

        assertThat(node.offsets(node.orders(2))).containsExactly("orders-2@0");
    }

    @Test
    void aLeaderThatDoesNotAnswerHoldsUpNoOtherPartition() {
        node.commit(OUTSIDER, node.orders(0), 5);
        node.topics.grow("orders", 3);
        node.logs.silent = true;

        assertThat(node.offsets()).containsExactly("orders-0@5", "orders-2@0");
    }

    @Test
    void deletingOffsetsMakesTheTopicNewToTheGroup() {
        node.commit(OUTSIDER, node.orders(0), 5);
        node.topics.grow("orders", 3);

        node.deleteOffsets(node.orders(0), node.orders(2));
        assertThat(node.offsets()).isEmpty();

        node.join("a", "orders");
        node.topics.grow("orders", 4);
        assertThat(node.offsets()).containsExactly("orders-3@0");
    }
}
