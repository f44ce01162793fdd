package dev.millrace.coordinator.shard;

import static dev.millrace.coordinator.MemberRef.OUTSIDER;
import static dev.millrace.coordinator.shard.TestCoordinator.GROUP;
import static dev.millrace.coordinator.shard.TestCoordinator.at;
import static dev.millrace.coordinator.shard.TestCoordinator.classicJoin;
import static dev.millrace.coordinator.shard.TestCoordinator.heartbeat;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.ClassicGroups;
import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.GroupListing.Kind;
import dev.millrace.coordinator.GroupListing.State;
import dev.millrace.coordinator.GroupSettings;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.classic.ConsumerProtocol;
import dev.millrace.coordinator.group.Group;
import dev.millrace.coordinator.offsets.NewTopics;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.coordinator.table.Table;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.runtime.SteadyClock;
import io.micrometer.core.instrument.Gauge;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GroupLifeTest {
    private final TestCoordinator node = new TestCoordinator();

    @Test
    void groupsAreListedByNameWhetherOrNotTheyAreOnTheHeap() {
        node.commit("zz", OUTSIDER, Map.of(node.orders(0), at(1)));
        node.commit("archive-of-old", OUTSIDER, Map.of(node.orders(0), at(1)));
        node.join("a", "orders");
        node.failOver();

        assertThat(node.list())
                .containsExactly(
                        new GroupListing("archive-of-old", Kind.CLASSIC, "", State.EMPTY, 0),
                        new GroupListing(GROUP, Kind.CONSUMER, "consumer", State.STABLE, 1),
                        new GroupListing("zz", Kind.CLASSIC, "", State.EMPTY, 0));
    }

    @Test
    void anEmptyGroupRemembersWhatItWasAndItsEpochGoesOnRising() {
        MemberRef member = node.join("a", "orders");
        node.leave(member);
        node.failOver();
        node.commit(OUTSIDER, node.orders(0), 1);

        GroupDescription empty = node.describe().value();

        assertThat(empty.listing()).isEqualTo(new GroupListing(GROUP, Kind.CONSUMER, "consumer", State.EMPTY, 0));
        assertThat(empty.epoch()).isGreaterThan(member.epoch());
        assertThat(node.join("b", "orders").epoch()).isGreaterThan(empty.epoch());
    }

    @Test
    void anEmptyGroupTakesTheKindOfItsNextJoinerAndKeepsItsOffsets() {
        MemberRef member = node.join("a", "orders");
        node.commit(member, node.orders(0), 5);
        node.leave(member);

        MemberRef classic = node.joinClassic("", "orders");
        node.failOver();
        assertThat(kind()).isEqualTo(Kind.CLASSIC);

        node.leaveClassic(classic);
        node.failOver();
        node.join("b", "orders");
        node.failOver();
        assertThat(kind()).isEqualTo(Kind.CONSUMER);
        assertThat(node.offsets()).containsExactly("orders-0@5");
    }

    @Test
    void aLiveClassicGroupIsConvertedWithItsMembers() {
        node.joinClassic("", "orders");

        node.join("b", "orders");
        node.failOver();

        assertThat(node.describe().value().listing())
                .extracting(GroupListing::kind, GroupListing::memberCount)
                .containsExactly(Kind.CONSUMER, 2);
    }

    @Test
    void aConversionThatIsNotCommittedLeavesTheClassicGroupWhole() {
        MemberRef classic = node.joinClassic("", "orders");
        node.groups.heartbeat(
                heartbeat(GROUP, new MemberRef("b", null, Heartbeat.JOIN), List.of("orders"), ""), answer -> {});

        node.failOver();

        assertThat(kind()).isEqualTo(Kind.CLASSIC);
        node.commit(classic, node.orders(0), 1);
    }

    @Test
    void neitherABadJoinerNorAGroupOfOthersThanConsumersIsConverted() {
        var joiner = new MemberRef("b", null, Heartbeat.JOIN);
        node.joinClassic(classicJoin("", "connect", ByteString.copyFromUtf8("tasks")), List.of());

        assertThat(node.send(heartbeat(GROUP, joiner, List.of(), "(")).failure().code())
                .isEqualTo(ErrorCode.INVALID_PATTERN);
        assertThat(node.send(heartbeat(GROUP, joiner, List.of("orders"), "")).isOk())
                .isFalse();
        assertThat(kind()).isEqualTo(Kind.CLASSIC);
    }

    @Test
    void aClassicGroupTooLargeToConvertIsLeftAsItIs() {
        List<String> names =
                IntStream.range(0, 15_000).mapToObj(i -> "t".repeat(200) + i).toList();
        MemberRef first = node.joinClassic("", names.toArray(String[]::new));
        List<Result<?>> waiting = new ArrayList<>();
        node.groups.join(classicJoin("", "consumer", ConsumerProtocol.writeSubscription(names)), waiting::add);

        var joiner = new MemberRef("b", null, Heartbeat.JOIN);
        Failure refusal =
                node.send(heartbeat(GROUP, joiner, List.of("orders"), "")).failure();

        assertThat(waiting).isEmpty();
        assertThat(refusal.toString()).startsWith("GROUP_FULL").contains("stop its members");
        node.commit(first, node.orders(0), 1);
    }

    @Test
    void anIdThatIsHandedOutCountsTowardsTheNodesLimitWhileItCanBeUsed() {
        var protocols = List.of(new ClassicGroups.Protocol("range", ByteString.EMPTY));
        var firstStep =
                new ClassicGroups.Join(GROUP, "", null, "app", "host", 5_000, 5_000, "consumer", protocols, true, true);
        Gauge bytes = node.meters.get("millrace.group.state").gauge();
        node.send(firstStep);
        double withOne = bytes.value();

        node.send(firstStep);
        assertThat(bytes.value()).isGreaterThan(withOne);
        node.simulation.runFor(5_000);
        assertThat(bytes.value()).isLessThan(withOne);
    }

    @Test
    void aStrangersCallsCreateNoGroup() {
        var stranger = new MemberRef("a", null, 3);

        Optional<Failure> beat = node.await(done -> node.groups.heartbeat(GROUP, stranger, done));

        assertThat(beat.map(Failure::code)).contains(ErrorCode.UNKNOWN_MEMBER);
        assertThat(node.send(heartbeat(GROUP, stranger, null, null)).failure().code())
                .isEqualTo(ErrorCode.UNKNOWN_MEMBER);
        assertThat(node.describe().failure().code()).isEqualTo(ErrorCode.UNKNOWN_GROUP);
    }

    @Test
    void onlyAnEmptyGroupIsDeletedAndItLeavesNoRecord() {
        MemberRef member = node.join("a", "orders");
        node.commit(member, node.orders(0), 5);
        assertThat(node.delete().failure().code()).isEqualTo(ErrorCode.GROUP_NOT_EMPTY);
        node.leave(member);

        assertThat(node.delete().value().kind()).isEqualTo(Kind.CONSUMER);

        assertThat(node.store).isEmpty();
        assertThat(node.delete().failure().code()).isEqualTo(ErrorCode.UNKNOWN_GROUP);
    }

    @Test
    void manyIdleGroupsPushOutOnlyEachOther() {
        MemberRef member = node.join("a", "orders");
        node.commit("oldest", OUTSIDER, Map.of(node.orders(0), at(1)));
        for (int i = 0; i < 1_100; i++) {
            node.commit("idle-" + i, OUTSIDER, Map.of(node.orders(0), at(1)));
        }
        node.table.mostEntriesInAWrite = 0;

        node.commit(member, node.orders(0), 5);
        assertThat(node.table.mostEntriesInAWrite).isEqualTo(1);
        node.commit("oldest", OUTSIDER, Map.of(node.orders(0), at(2)));
        assertThat(node.table.mostEntriesInAWrite).isEqualTo(3);
        assertThat(node.list()).hasSize(1_102);
    }

    @Test
    void aChangeTooLargeToStoreIsUndoneAndHarmsNoOtherGroup() {
        var parts = new Parts(
                node.machine.loop(),
                node.topics,
                node.logs,
                GroupSettings.DEFAULTS,
                new SteadyClock(node.machine.loop()),
                new NewTopics(node.machine.loop()),
                new Census(node.meters));
        node.join("a", "orders");
        node.end();
        var shard = new Shard(node.orders(0), new MemoryTable(node.machine.loop(), node.store), parts);
        node.<Boolean>await(done -> shard.open(() -> done.accept(true)));
        var huge = new Entry(ByteString.copyFromUtf8("k"), ByteString.copyFrom(new byte[Table.WRITE_BYTES_MAX]));

        Optional<Failure> outcome = node.await(done -> shard.hosted(GROUP).record(List.of(huge), done));
        Group reloaded = node.await(done -> shard.run(GROUP, failure -> {}, () -> done.accept(shard.liveGroup(GROUP))));

        assertThat(outcome.map(Failure::code)).contains(ErrorCode.GROUP_FULL);
        assertThat(reloaded.listing().memberCount()).isEqualTo(1);
    }

    private Kind kind() {
        return node.describe().value().listing().kind();
    }
}
