package dev.millrace.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Acks;
import dev.millrace.broker.AppendOutcome;
import dev.millrace.coordinator.Groups;
import dev.millrace.metadata.Endpoints;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Registration;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.proto.Address;
import dev.millrace.proto.PartitionId;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import dev.millrace.runtime.PeerLinks;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.pcollections.HashTreePMap;
import org.pcollections.TreePMap;

/** Three simulated nodes and one topic, whose partition {@code i} starts out led by node {@code i + 1}. Clients call node 1.
 * The topic is the offsets topic, so its leaders are coordinators too. */
final class RoutingCluster {
    private static final UUID TOPIC = new UUID(1, 1);
    private static final int PORT = 9000;

    final Simulation sim;

    /** The offsets that any coordinator has taken, in order. */
    final List<Long> commits = new ArrayList<>();

    private final Map<Integer, List<Batch>> logs = new HashMap<>();
    private final List<Machine> machines = new ArrayList<>();
    private final List<MemoryLogs> locals = new ArrayList<>();
    private final List<RoutedLogs> routed = new ArrayList<>();
    private final List<Groups> groups = new ArrayList<>();
    private final List<NotingGroups> coordinators = new ArrayList<>();
    private final List<PartitionState> partitions = new ArrayList<>();
    private final Map<Integer, Registration> brokers = new TreeMap<>();

    RoutingCluster(long seed) {
        sim = new Simulation(seed);
        for (int id = 1; id <= 3; id++) {
            int nodeId = id;
            Machine machine = sim.addMachine("node" + id);
            machines.add(machine);
            machine.run(() -> {
                var peers = new PeerLinks(machine.loop(), machine.network(), nodeId);
                peers.listen(machine.address(PORT));
                var local = new MemoryLogs(nodeId, machine.loop(), logs);
                locals.add(local);
                routed.add(new RoutedLogs(nodeId, machine.loop(), peers, local, local, local::logDir));
                var coordinator = new NotingGroups(nodeId, local, commits);
                coordinators.add(coordinator);
                groups.add(new RoutedGroups(nodeId, machine.loop(), peers, local, coordinator));
            });
            register(id, Registration.Standing.ACTIVE);
            partitions.add(state(id, 0));
        }
        tell(1, 2, 3);
    }

    static PartitionId partition(int index) {
        return new PartitionId(TOPIC, index);
    }

    static ByteBuffer batch(int value) {
        return new BatchBuilder().append(value, null, null).build(Codec.NONE).bytes();
    }

    static int valueOf(ByteBuffer batch) {
        return (int) Batch.at(batch, batch.position()).maxTimestamp();
    }

    Machine machine(int nodeId) {
        return machines.get(nodeId - 1);
    }

    MemoryLogs local(int nodeId) {
        return locals.get(nodeId - 1);
    }

    NotingGroups coordinator(int nodeId) {
        return coordinators.get(nodeId - 1);
    }

    Groups entryGroups() {
        return groups.get(0);
    }

    RoutedLogs entry() {
        return routed.get(0);
    }

    void onEntry(Machine.Action action) {
        machine(1).run(action);
    }

    /** Nobody knows of it until they are told. */
    void elect(int index, int leader) {
        partitions.set(index, state(leader, partitions.get(index).leaderEpoch() + 1));
    }

    void register(int nodeId, Registration.Standing standing) {
        Address address = machine(nodeId).address(PORT);
        brokers.put(
                nodeId,
                new Registration(
                        nodeId, 1, new UUID(0, nodeId), new Endpoints(address, address, Map.of(), null), standing));
    }

    void deleteTopic() {
        partitions.clear();
    }

    void tell(int... nodeIds) {
        var topic = new Topic(
                TOPIC, TopicNames.OFFSETS, List.copyOf(partitions), new TopicSettings(Map.of(), Map.of(), Map.of()));
        var image = new MetadataImage(
                0,
                TreePMap.from(brokers),
                HashTreePMap.singleton(TOPIC, topic),
                TreePMap.singleton(topic.name(), topic),
                ClusterSettings.NONE,
                0);
        for (int nodeId : nodeIds) {
            machine(nodeId).run(() -> local(nodeId).learn(image));
        }
    }

    CompletableFuture<AppendOutcome> append(int index, int value) {
        return append(1, index, value, 5000);
    }

    CompletableFuture<AppendOutcome> append(int nodeId, int index, int value, long timeoutMs) {
        var outcome = new CompletableFuture<AppendOutcome>();
        machine(nodeId)
                .run(() -> routed.get(nodeId - 1).append(partition(index), batch(value), Acks.ALL, timeoutMs, ended -> {
                    assertThat(outcome.complete(ended)).as("answered once").isTrue();
                }));
        return outcome;
    }

    <T> T await(CompletableFuture<T> answer) {
        sim.runUntil(answer::isDone, 60_000);
        return answer.join();
    }

    List<Integer> stored(int index) {
        return logs.getOrDefault(index, List.of()).stream()
                .map(batch -> valueOf(batch.bytes()))
                .toList();
    }

    void assertNothingIsLeft() {
        sim.runFor(1000);
        for (MemoryLogs local : locals) {
            assertThat(local.readers).isEmpty();
            assertThat(local.lent).allMatch(bytes -> bytes.refCnt() == 0);
        }
    }

    private static PartitionState state(int leader, int leaderEpoch) {
        return new PartitionState(List.of(1, 2, 3), List.of(1, 2, 3), List.of(), List.of(), leader, leaderEpoch, 0);
    }
}
