package dev.millrace.coordinator.shard;

import static dev.millrace.coordinator.MemberRef.OUTSIDER;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.ClassicGroups;
import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.GroupSettings;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Membership;
import dev.millrace.coordinator.Offset;
import dev.millrace.coordinator.classic.ConsumerProtocol;
import dev.millrace.coordinator.group.TestTopics;
import dev.millrace.metadata.TopicNames;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * A coordinator of one partition on the simulated loop, with calls that wait for their answers. The topic "orders" has
 * two partitions. Sessions are so long that members need no heartbeats.
 */
final class TestCoordinator {
    static final String GROUP = "billing";
    static final long RETENTION_MS = 3_600_000;
    static final long CHECK_MS = 60_000;

    private static final int SESSION_MS = 86_400_000;
    private static final GroupSettings SETTINGS =
            new GroupSettings(1_000, SESSION_MS, SESSION_MS, 1_000, 0, 100, 4_096, RETENTION_MS, CHECK_MS);

    final Simulation simulation = new Simulation(1);
    final Machine machine = simulation.addMachine("broker");
    final TestTopics topics = new TestTopics();
    final LogStarts logs = new LogStarts();
    final MeterRegistry meters = new SimpleMeterRegistry();
    final NavigableMap<ByteString, ByteString> store = new TreeMap<>(ByteString.unsignedLexicographicalComparator());

    GroupCoordinator groups;
    MemoryTable table;

    TestCoordinator() {
        topics.create(TopicNames.OFFSETS, 1);
        topics.create("orders", 2);
        start();
        open();
    }

    /** A new process, which has seen no topic created. The last one's table must have ended. */
    void start() {
        Failure loading = ErrorCode.COORDINATOR_LOADING.because("the log is not yet applied");
        groups = new GroupCoordinator(1, machine.loop(), topics, logs, SETTINGS, () -> true, id -> loading, meters);
    }

    void open() {
        table = new MemoryTable(machine.loop(), store);
        groups.opened(topics.partition(TopicNames.OFFSETS, 0), table);
        simulation.runFor(20);
    }

    void end() {
        Failure why = ErrorCode.NOT_COORDINATOR.because("deposed");
        groups.ended(topics.partition(TopicNames.OFFSETS, 0), why);
        table.fail(why);
    }

    /** The changes happen while no coordinator is up. */
    void failOver(Runnable changes) {
        end();
        changes.run();
        start();
        open();
    }

    void failOver() {
        failOver(() -> {});
    }

    PartitionId orders(int index) {
        return topics.partition("orders", index);
    }

    /** Makes the call, and runs until it is answered, once. */
    <T> T await(Consumer<Consumer<T>> call) {
        List<T> answers = new ArrayList<>();
        call.accept(answers::add);
        simulation.runUntil(() -> !answers.isEmpty(), 10_000);
        assertThat(answers).hasSize(1);
        return answers.get(0);
    }

    Result<Map<PartitionId, Failure>> commit(String group, MemberRef member, Map<PartitionId, Offset> offsets) {
        return await(done -> groups.commit(group, member, offsets, done));
    }

    void commit(MemberRef member, PartitionId partition, long offset) {
        assertThat(commit(GROUP, member, Map.of(partition, at(offset))).value()).isEmpty();
    }

    /** With no partitions, all. */
    Result<Map<PartitionId, Offset>> fetch(PartitionId... partitions) {
        return await(done ->
                groups.fetchOffsets(GROUP, OUTSIDER, partitions.length == 0 ? null : List.of(partitions), done));
    }

    /** As "orders-1@5", in order. */
    List<String> offsets(PartitionId... partitions) {
        return fetch(partitions).value().entrySet().stream()
                .map(found -> topics.image().topic(found.getKey().topicId()).name() + "-"
                        + found.getKey().index() + "@" + found.getValue().offset())
                .sorted()
                .toList();
    }

    Result<Map<PartitionId, Failure>> deleteOffsets(PartitionId... partitions) {
        return await(done -> groups.deleteOffsets(GROUP, List.of(partitions), done));
    }

    Result<GroupDescription> describe() {
        return await(done -> groups.describe(GROUP, done));
    }

    Result<GroupListing> delete() {
        return await(done -> groups.delete(GROUP, done));
    }

    List<GroupListing> list() {
        Result<List<GroupListing>> listed = await(groups::list);
        return listed.value();
    }

    MemberRef join(String memberId, String... names) {
        return refOf(send(heartbeat(GROUP, new MemberRef(memberId, null, Heartbeat.JOIN), List.of(names), "")));
    }

    MemberRef joinByPattern(String memberId, String pattern) {
        return refOf(send(heartbeat(GROUP, new MemberRef(memberId, null, Heartbeat.JOIN), List.of(), pattern)));
    }

    MemberRef subscribe(MemberRef member, String... names) {
        return refOf(send(heartbeat(GROUP, member, List.of(names), "")));
    }

    void leave(MemberRef member) {
        refOf(send(heartbeat(GROUP, new MemberRef(member.memberId(), null, Heartbeat.LEAVE), null, null)));
    }

    Result<Membership> send(Heartbeat heartbeat) {
        return await(done -> groups.heartbeat(heartbeat, done));
    }

    /** The only member of a classic group joins, with no id at first, and assigns itself nothing. */
    MemberRef joinClassic(String memberId, String... names) {
        return joinClassic(
                classicJoin(memberId, "consumer", ConsumerProtocol.writeSubscription(List.of(names))), List.of());
    }

    MemberRef joinClassic(ClassicGroups.Join join, List<PartitionId> assigned) {
        var joined = (ClassicGroups.JoinOutcome.Joined) send(join).value();
        var member = new MemberRef(joined.memberId(), null, joined.generation());
        var assignments = Map.of(member.memberId(), ConsumerProtocol.writeAssignment(0, assigned, topics.image()));
        Result<ClassicGroups.Synced> synced =
                await(done -> groups.sync(new ClassicGroups.Sync(GROUP, member, null, null, assignments), done));
        assertThat(synced.isOk()).isTrue();
        return member;
    }

    Result<ClassicGroups.JoinOutcome> send(ClassicGroups.Join join) {
        return await(done -> groups.join(join, done));
    }

    void leaveClassic(MemberRef member) {
        Result<List<Optional<Failure>>> left = await(done -> groups.leave(GROUP, List.of(member), done));
        assertThat(left.value()).containsExactly(Optional.empty());
    }

    static ClassicGroups.Join classicJoin(String memberId, String protocolType, ByteString metadata) {
        var protocols = List.of(new ClassicGroups.Protocol("range", metadata));
        return new ClassicGroups.Join(
                GROUP, memberId, null, "app", "host", SESSION_MS, SESSION_MS, protocolType, protocols, false, true);
    }

    static Heartbeat heartbeat(String group, MemberRef member, List<String> names, String pattern) {
        Set<PartitionId> owned = member.epoch() == Heartbeat.JOIN ? Set.of() : null;
        return new Heartbeat(group, member, "app", "host", null, -1, SESSION_MS, names, pattern, null, owned, 0);
    }

    static Offset at(long offset) {
        return new Offset(offset, -1, "");
    }

    private static MemberRef refOf(Result<Membership> answer) {
        return new MemberRef(answer.value().memberId(), null, answer.value().epoch());
    }
}
