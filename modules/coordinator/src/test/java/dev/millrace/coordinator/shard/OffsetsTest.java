package dev.millrace.coordinator.shard;

import static dev.millrace.coordinator.MemberRef.OUTSIDER;
import static dev.millrace.coordinator.shard.TestCoordinator.CHECK_MS;
import static dev.millrace.coordinator.shard.TestCoordinator.GROUP;
import static dev.millrace.coordinator.shard.TestCoordinator.at;
import static dev.millrace.coordinator.shard.TestCoordinator.classicJoin;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Offset;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class OffsetsTest {
    private final TestCoordinator node = new TestCoordinator();
    private final PartitionId first = node.orders(0);
    private final PartitionId second = node.orders(1);

    @Test
    @Tag("B21")
    void anOutsidersCommitSurvivesWithItsEpochAndMetadata() {
        var offset = new Offset(7, 3, "batch 12 ✓");
        node.commit(GROUP, OUTSIDER, Map.of(first, offset));
        node.simulation.runFor(3 * CHECK_MS);

        node.failOver();

        assertThat(node.fetch(first, second).value()).containsExactly(entry(first, offset));
        assertThat(node.table.confirmations).isEqualTo(1);
    }

    @Test
    @Tag("B21")
    void anUnknownGroupHasNoOffsetsAndIsNotCreatedByAsking() {
        assertThat(node.offsets(first)).isEmpty();
        assertThat(node.offsets()).isEmpty();
        assertThat(node.store).isEmpty();
    }

    @Test
    @Tag("B21")
    void aCommitOfMinusOneIsNoOffset() {
        node.commit(OUTSIDER, first, 5);
        node.commit(OUTSIDER, first, -1);

        assertThat(node.offsets(first)).isEmpty();
    }

    @Test
    void commitsReadNothingAndRepeatedOnesWriteOnlyTheOffset() {
        int reads = node.table.reads;
        node.commit(OUTSIDER, first, 1);
        node.table.mostEntriesInAWrite = 0;

        node.commit(OUTSIDER, first, 2);

        assertThat(node.table.reads).isEqualTo(reads);
        assertThat(node.table.mostEntriesInAWrite).isEqualTo(1);
    }

    @Test
    void badPartitionsAreRefusedOneByOne() {
        var refused = node.commit(
                        GROUP,
                        OUTSIDER,
                        Map.of(first, at(1), second, new Offset(1, -1, "é".repeat(2_049)), node.orders(2), at(1)))
                .value();

        assertThat(refused).hasSize(2);
        assertThat(refused.get(second).code()).isEqualTo(ErrorCode.METADATA_TOO_LARGE);
        assertThat(refused.get(node.orders(2)).code()).isEqualTo(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
        assertThat(node.offsets()).containsExactly("orders-0@1");
    }

    @Test
    void onlyMembersCommitWhileThereAreAnyAndOnlyOutsidersAfterwards() {
        MemberRef member = node.join("a", "orders");
        var offsets = Map.of(first, at(9));
        assertThat(node.commit(GROUP, OUTSIDER, offsets).failure().code()).isEqualTo(ErrorCode.GROUP_NOT_EMPTY);
        node.commit(member, first, 5);

        node.leave(member);

        assertThat(node.commit(GROUP, member, offsets).failure().code()).isEqualTo(ErrorCode.UNKNOWN_MEMBER);
        assertThat(node.offsets()).containsExactly("orders-0@5");
        node.commit(OUTSIDER, first, 2);
    }

    @Test
    void aTableThatCannotWriteRefusesCommitsAndFetchesUntilItCan() {
        node.commit(OUTSIDER, first, 5);
        node.table.obstacle = ErrorCode.COORDINATOR_NOT_AVAILABLE.because("the disk is full");

        assertThat(node.commit(GROUP, OUTSIDER, Map.of(first, at(6))).failure()).isEqualTo(node.table.obstacle);
        assertThat(node.deleteOffsets(first).failure()).isEqualTo(node.table.obstacle);
        assertThat(node.fetch().failure()).isEqualTo(node.table.obstacle);

        node.table.obstacle = null;
        assertThat(node.offsets()).containsExactly("orders-0@5");
    }

    @Test
    @Tag("A9")
    void aCommitThatIsLostWithTheTableIsNotAcknowledged() {
        List<Boolean> outcomes = new ArrayList<>();
        node.groups.commit(GROUP, OUTSIDER, Map.of(first, at(5)), answer -> outcomes.add(answer.isOk()));

        node.failOver();

        assertThat(outcomes).containsExactly(false);
        assertThat(node.offsets()).isEmpty();
    }

    @Test
    void aLargeCommitIsOneWriteAndOneTooLargeForThatLeavesNoTrace() {
        node.topics.create("wide", 2_500);
        Map<PartitionId, Offset> offsets = new LinkedHashMap<>();
        for (int i = 0; i < 2_500; i++) {
            offsets.put(node.topics.partition("wide", i), new Offset(i, -1, "m".repeat(4_000)));
        }

        assertThat(node.commit(GROUP, OUTSIDER, offsets).failure().message()).contains("the limit is 8388608");
        assertThat(node.store).isEmpty();

        offsets.keySet().removeIf(partition -> partition.index() >= 2_000);
        assertThat(node.commit(GROUP, OUTSIDER, offsets).value()).isEmpty();
        assertThat(node.table.mostEntriesInAWrite).isEqualTo(node.store.size()).isEqualTo(2_002);
        assertThat(node.fetch().value()).isEqualTo(offsets);
    }

    @Test
    @Tag("A13")
    void offsetsDoNotAttachToATopicThatIsMadeAgainWhileNoCoordinatorIsUp() {
        node.commit(OUTSIDER, first, 5);

        node.failOver(() -> {
            node.topics.delete("orders");
            node.topics.create("orders", 2);
        });

        assertThat(node.offsets(node.orders(0))).isEmpty();
        assertThat(node.offsets(first)).isEmpty();
        assertThat(node.offsets()).isEmpty();
    }

    @Test
    void offsetsCanBeDeletedOnlyInTopicsThatNoMemberReads() {
        node.topics.create("refunds", 1);
        PartitionId refunds = node.topics.partition("refunds", 0);
        node.commit(GROUP, OUTSIDER, Map.of(first, at(1), refunds, at(2)));
        node.join("a", "orders");

        var refused = node.deleteOffsets(first, refunds).value();

        assertThat(refused).containsOnlyKeys(first);
        assertThat(refused.get(first).code()).isEqualTo(ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC);
        assertThat(node.offsets()).containsExactly("orders-0@1");
    }

    @Test
    void offsetsCannotBeDeletedInAnUnknownGroupOrUnderMembersWhoseTopicsAreUnknown() {
        assertThat(node.deleteOffsets(first).failure().code()).isEqualTo(ErrorCode.UNKNOWN_GROUP);

        node.joinClassic(classicJoin("", "connect", ByteString.copyFromUtf8("tasks")), List.of());

        assertThat(node.deleteOffsets(first).failure().code()).isEqualTo(ErrorCode.GROUP_NOT_EMPTY);
    }

    @Test
    void aCommitThatFollowsADeletionStays() {
        node.commit(OUTSIDER, first, 5);

        node.groups.deleteOffsets(GROUP, List.of(first), answer -> {});
        node.commit(OUTSIDER, first, 6);
        assertThat(node.offsets()).containsExactly("orders-0@6");

        node.groups.delete(GROUP, answer -> {});
        node.commit(OUTSIDER, second, 7);
        assertThat(node.offsets()).containsExactly("orders-1@7");
        assertThat(node.list()).hasSize(1);
    }
}
