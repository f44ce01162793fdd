package dev.millrace.coordinator.shard;

import static dev.millrace.coordinator.MemberRef.OUTSIDER;
import static dev.millrace.coordinator.shard.TestCoordinator.GROUP;
import static dev.millrace.coordinator.shard.TestCoordinator.at;
import static dev.millrace.coordinator.shard.TestCoordinator.classicJoin;
import static dev.millrace.coordinator.shard.TestCoordinator.heartbeat;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.stored.Baseline;
import dev.millrace.coordinator.stored.GroupRecords;
import dev.millrace.metadata.TopicNames;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class DispatchTest {
    private final TestCoordinator node = new TestCoordinator();
    private final PartitionId first = node.orders(0);

    @Test
    void anotherNodesGroupIsRefused() {
        node.end();
        node.topics.moveLeaders(TopicNames.OFFSETS, 2);

        assertThat(node.fetch().failure().code()).isEqualTo(ErrorCode.NOT_COORDINATOR);
        assertThat(node.list()).isEmpty();
    }

    @Test
    @Tag("A42")
    void aCoordinatorThatStaysLoadingSaysSoAndNeverThatThereIsNothing() {
        node.commit(OUTSIDER, first, 5);
        node.end();

        Result<List<GroupListing>> listed = node.await(node.groups::list);

        assertThat(listed.failure().code()).isEqualTo(ErrorCode.COORDINATOR_LOADING);
        assertThat(node.fetch(first).failure().code()).isEqualTo(ErrorCode.COORDINATOR_LOADING);
        assertThat(node.describe().failure().code()).isEqualTo(ErrorCode.COORDINATOR_LOADING);
    }

    @Test
    @Tag("B19")
    void callsWaitForATableThatIsOpeningAndKeepTheirOrder() {
        node.end();
        List<Boolean> outcomes = new ArrayList<>();
        for (long offset = 1; offset <= 3; offset++) {
            node.groups.commit(GROUP, OUTSIDER, Map.of(first, at(offset)), done -> outcomes.add(done.isOk()));
        }
        node.simulation.runFor(500);
        assertThat(outcomes).isEmpty();

        node.open();

        assertThat(outcomes).containsExactly(true, true, true);
        assertThat(node.offsets()).containsExactly("orders-0@3");
    }

    @Test
    void aWaitingCallIsSentOnAsSoonAsAnotherNodeLeads() {
        node.end();
        List<ErrorCode> codes = new ArrayList<>();
        node.groups.describe(GROUP, answer -> codes.add(answer.failure().code()));

        node.topics.moveLeaders(TopicNames.OFFSETS, 2);

        assertThat(codes).containsExactly(ErrorCode.NOT_COORDINATOR);
    }

    @Test
    void callsBehindAGroupThatIsLoadingFailWithTheTable() {
        List<ErrorCode> codes = new ArrayList<>();
        var join = heartbeat(GROUP, new MemberRef("a", null, Heartbeat.JOIN), List.of("orders"), "");
        node.groups.heartbeat(join, answer -> codes.add(answer.failure().code()));
        node.groups.describe(GROUP, answer -> codes.add(answer.failure().code()));

        node.end();

        assertThat(codes).containsExactly(ErrorCode.NOT_COORDINATOR, ErrorCode.NOT_COORDINATOR);
    }

    @Test
    void aNewTableLoadsLiveGroupsAndNothingElse() {
        node.commit("idle", OUTSIDER, Map.of(first, at(1)));
        MemberRef member = node.join("a", "orders");
        node.commit(member, first, 5);

        node.failOver();

        assertThat(node.table.scannedPrefixes)
                .containsExactly(GroupRecords.LIVE, GroupRecords.statePrefix(GROUP), Baseline.prefix(GROUP));
        node.commit(member, first, 6);
    }

    @Test
    void aNameMayBeLongButNotEndless() {
        var offsets = Map.of(first, at(1));

        assertThat(node.commit("é".repeat(512), OUTSIDER, offsets).isOk()).isTrue();
        assertThat(node.commit("é".repeat(513), OUTSIDER, offsets).failure())
                .isEqualTo(ErrorCode.INVALID_GROUP_NAME.because(
                        "the group's name takes 1026 bytes, and the limit is 1024"));
    }

    @Test
    void theEmptyNameKeepsOffsetsButTakesNoMembers() {
        var join = heartbeat("", new MemberRef("a", null, Heartbeat.JOIN), List.of("orders"), "");

        assertThat(node.commit("", OUTSIDER, Map.of(first, at(1))).isOk()).isTrue();
        assertThat(node.send(join).failure().code()).isEqualTo(ErrorCode.INVALID_GROUP_NAME);
    }

    @Test
    void anOversizedJoinIsRefusedAndLeavesNothing() {
        var join = classicJoin("", "connect", ByteString.copyFrom(new byte[5 << 20]));

        assertThat(node.send(join).failure().message()).contains("the limit is 4194304");
        assertThat(node.store).isEmpty();
    }

    @Test
    void aFullNodeTakesNoNewcomersAndThenNoMoreData() {
        var census = new Census(new SimpleMeterRegistry());
        census.addLiveGroups(100_000);
        assertThat(census.whyFull(true, true, 10)).isPresent();
        assertThat(census.whyFull(false, true, 10)).isEmpty();

        census.addBytes(128 << 20);
        assertThat(census.whyFull(false, true, 10)).isPresent();
        assertThat(census.whyFull(false, false, 10)).isEmpty();

        census.addBytes(128 << 20);
        assertThat(census.whyFull(false, false, 10)).isPresent();
    }

    @Test
    void metersFollowGroupsAndLetGoOfThemWithTheTable() {
        node.commit(node.join("a", "orders"), first, 5);
        node.simulation.runFor(5_000);
        Gauge stable = node.meters
                .get("millrace.groups")
                .tags("protocol", "consumer", "state", "stable")
                .gauge();
        Gauge bytes = node.meters.get("millrace.group.state").gauge();
        assertThat(stable.value()).isEqualTo(1);
        assertThat(bytes.value()).isPositive();
        assertThat(node.meters.counter("millrace.group.commits").count()).isEqualTo(1);
        assertThat(node.meters.counter("millrace.group.rebalances").count()).isEqualTo(1);

        node.end();
        node.simulation.runFor(5_000);

        assertThat(stable.value()).isZero();
        assertThat(bytes.value()).isZero();
    }
}
