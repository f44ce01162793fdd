package dev.millrace.client.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.internal.transport.ScriptedTransport;
import dev.millrace.client.internal.transport.ScriptedTransport.Exchange;
import dev.millrace.proto.Address;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.Broker;
import dev.millrace.proto.v1.Cluster;
import dev.millrace.proto.v1.ClusterServiceGrpc;
import dev.millrace.proto.v1.CreateProducerIdResponse;
import dev.millrace.proto.v1.Error;
import dev.millrace.proto.v1.GetMetadataResponse;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.Partition;
import dev.millrace.proto.v1.Topic;
import dev.millrace.proto.v1.WatchMetadataRequest;
import dev.millrace.proto.v1.WatchMetadataResponse;
import io.grpc.MethodDescriptor;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Nodes 1 to 3 and a client's view of them. They serve metadata and producer ids; all other calls are the test's. */
public final class ScriptedCluster {
    public static final int MAX_BATCH_BYTES = 100_000;
    public static final long REQUEST_TIMEOUT_MS = 30_000;

    private record State(long version, Map<String, Topic> topics) {}

    public final ScriptedTransport transport = new ScriptedTransport(this::serve);
    public final Nodes nodes = new Nodes(List.of(address(1), address(2), address(3)));
    public final Requests requests = new Requests(transport, nodes, REQUEST_TIMEOUT_MS);
    public final ClusterView view = new ClusterView(transport, nodes, requests);

    private final Set<Address> frozen = new HashSet<>();
    private final Map<Address, State> cutOff = new HashMap<>();
    private final Map<Object, State> told = new HashMap<>();
    private State state = new State(0, Map.of());
    private long nextProducerId = 100;

    public ScriptedCluster() {
        heartbeat();
    }

    public static Address address(int nodeId) {
        return new Address("node" + nodeId, 1);
    }

    public static Error error(ErrorCode code) {
        return ApiErrors.toError(code.because("scripted " + code), false);
    }

    /** Replaces any topic of that name. */
    public void createTopic(String name, int... leaders) {
        var topic =
                Topic.newBuilder().setName(name).setId("id-" + state.version()).setMaxBatchBytes(MAX_BATCH_BYTES);
        for (int leader : leaders) {
            topic.addPartitions(
                    Partition.newBuilder().setIndex(topic.getPartitionsCount()).setLeader(leader));
        }
        publish(topics ->
                topics.put(name, topic.setPartitionCount(leaders.length).build()));
    }

    public void addPartition(String name, int leader) {
        Topic.Builder topic = state.topics().get(name).toBuilder();
        topic.addPartitions(
                Partition.newBuilder().setIndex(topic.getPartitionCount()).setLeader(leader));
        publish(topics -> topics.put(
                name, topic.setPartitionCount(topic.getPartitionsCount()).build()));
    }

    public void deleteTopic(String name) {
        publish(topics -> topics.remove(name));
    }

    public void elect(String name, int index, int leader) {
        Topic.Builder topic = state.topics().get(name).toBuilder();
        Partition.Builder partition = topic.getPartitionsBuilder(index);
        partition.setLeaderEpoch(partition.getLeaderEpoch() + 1).setLeader(leader);
        if (leader == TopicView.NO_LEADER) {
            partition.clearLeader();
        }
        publish(topics -> topics.put(name, topic.build()));
    }

    /** The node says nothing more, but its connections stay open. */
    public void freeze(int nodeId) {
        frozen.add(address(nodeId));
    }

    /** The node goes on answering, but hears of no more changes. */
    public void cutOff(int nodeId) {
        cutOff.put(address(nodeId), state);
    }

    public <T> T await(CompletableFuture<T> result) {
        transport.advance(0);
        assertThat(result).isDone();
        return result.join();
    }

    private void publish(java.util.function.Consumer<Map<String, Topic>> change) {
        var topics = new TreeMap<>(state.topics());
        change.accept(topics);
        state = new State(state.version() + 1, topics);
        watches().forEach(this::tell);
        transport.advance(0);
    }

    private void heartbeat() {
        watches().forEach(this::tell);
        transport.schedule(500, this::heartbeat);
    }

    private void serve() {
        watches().stream().filter(watch -> !told.containsKey(watch)).forEach(this::tell);
        for (var call : liveCalls(ClusterServiceGrpc.getGetMetadataMethod())) {
            State known = cutOff.getOrDefault(call.node, state);
            call.answer(GetMetadataResponse.newBuilder()
                    .setCluster(cluster())
                    .setVersion(known.version())
                    .addAllTopics(call.requests.element().getTopicsList().stream()
                            .map(known.topics()::get)
                            .filter(Objects::nonNull)
                            .toList())
                    .build());
        }
        for (var call : liveCalls(LogServiceGrpc.getCreateProducerIdMethod())) {
            call.answer(CreateProducerIdResponse.newBuilder()
                    .setProducerId(nextProducerId++)
                    .build());
        }
    }

    /** Sends each changed topic in a part of its own. */
    private void tell(Exchange<WatchMetadataRequest, WatchMetadataResponse> watch) {
        State known = cutOff.getOrDefault(watch.node, state);
        State before = told.put(watch, known);
        var part = WatchMetadataResponse.newBuilder().setVersion(known.version());
        for (String name : watch.requests.element().getTopicsList()) {
            Topic old = before == null ? null : before.topics().get(name);
            Topic topic = known.topics().get(name);
            if (old != null && (topic == null || !topic.getId().equals(old.getId()))) {
                watch.answer(part.clone().addDeletedTopics(name).setMore(true).build());
            }
            if (topic != null && !topic.equals(old)) {
                watch.answer(part.clone().addTopics(topic).setMore(true).build());
            }
        }
        watch.answer((before == null ? part.setCluster(cluster()) : part).build());
    }

    private List<Exchange<WatchMetadataRequest, WatchMetadataResponse>> watches() {
        return liveCalls(ClusterServiceGrpc.getWatchMetadataMethod());
    }

    private <Q, A> List<Exchange<Q, A>> liveCalls(MethodDescriptor<Q, A> method) {
        return transport.openCalls(method).stream()
                .filter(call -> !frozen.contains(call.node))
                .toList();
    }

    private static Cluster cluster() {
        var cluster = Cluster.newBuilder().setId("scripted");
        IntStream.rangeClosed(1, 3)
                .forEach(id -> cluster.addBrokers(Broker.newBuilder()
                        .setNodeId(id)
                        .setGrpcAddress(address(id).toString())
                        .setLive(true)));
        return cluster.build();
    }
}
