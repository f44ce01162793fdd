package dev.millrace.client.internal.cluster;

import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.meters.Meters;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.Address;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.v1.Broker;
import dev.millrace.proto.v1.Cluster;
import dev.millrace.proto.v1.ClusterServiceGrpc;
import dev.millrace.proto.v1.GetMetadataRequest;
import dev.millrace.proto.v1.Topic;
import dev.millrace.proto.v1.WatchMetadataResponse;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The brokers, and the topics that this client has used, as a watch reports them. */
public final class ClusterView {
    public interface Listener {
        /** Also for a partition that is new. */
        void onLeaderChanged(TopicView topic, int partition);

        void onTopicDeleted(TopicView topic);
    }

    /** A topic that was looked up, on its way through the watch. {@code found} is null if it does not exist. */
    private record Lookup(String name, @Nullable Topic found, long version, CompletableFuture<TopicView> result) {}

    private final Transport transport;
    private final Nodes nodes;
    private final Requests requests;
    private final MetadataWatch watch;
    private final Obstacles obstacles;
    private final Meters meters;
    private final Map<String, TopicView> topics = new LinkedHashMap<>();
    private final Map<Integer, Broker> brokers = new HashMap<>();
    private final List<Listener> listeners = new ArrayList<>();
    private final List<Lookup> lookups = new ArrayList<>();

    public ClusterView(Transport transport, Nodes nodes, Requests requests) {
        this(transport, nodes, requests, Meters.NONE);
    }

    public ClusterView(Transport transport, Nodes nodes, Requests requests, Meters meters) {
        this.meters = meters;
        this.transport = transport;
        this.nodes = nodes;
        this.requests = requests;
        this.watch = new MetadataWatch(transport, nodes, this::apply);
        this.obstacles = new Obstacles(transport);
    }

    public Obstacles obstacles() {
        return obstacles;
    }

    /** Any thread. */
    public Meters meters() {
        return meters;
    }

    public void addListener(Listener listener) {
        listeners.add(listener);
    }

    public void removeListener(Listener listener) {
        listeners.remove(listener);
    }

    /** Of a broker that has led a partition. */
    public Address addressOf(int nodeId) {
        return Address.parse(Objects.requireNonNull(brokers.get(nodeId)).getGrpcAddress());
    }

    /** Something has failed or gone quiet, which may mean that the watched node is cut off from the others. Cheap. */
    public void doubt() {
        watch.crossCheck();
    }

    /** Follows the topic from now on, and returns it if it is known yet. Listeners hear of its partitions when it is. */
    public @Nullable TopicView follow(String name) {
        watch.follow(name);
        return topics.get(name);
    }

    /** Asks a node, and answers once the view is at least as new as that node's. The topic is followed from then on. */
    public CompletableFuture<TopicView> lookUp(String name, boolean autoCreate) {
        var request = GetMetadataRequest.newBuilder()
                .addTopics(name)
                .setAutoCreate(autoCreate)
                .build();
        return requests.read(ClusterServiceGrpc.getGetMetadataMethod(), request).thenCompose(answer -> {
            Topic found = answer.getTopicsCount() == 0 ? null : answer.getTopics(0);
            var lookup = new Lookup(name, found, answer.getVersion(), new CompletableFuture<>());
            if (!answer(lookup)) {
                await(lookup);
            }
            return lookup.result();
        });
    }

    /** After this client has changed a topic: its producers and consumers then act on the change. Never fails. */
    public CompletableFuture<Boolean> catchUp(String name) {
        return topics.containsKey(name)
                ? lookUp(name, false).handle((topic, failure) -> true)
                : CompletableFuture.completedFuture(false);
    }

    private void await(Lookup lookup) {
        lookups.add(lookup);
        watch.follow(lookup.name());
        transport.schedule(requests.timeoutMs(), () -> {
            if (lookups.remove(lookup)) {
                Failure failure =
                        ErrorCode.TIMED_OUT.because("no node sent the leaders of topic '" + lookup.name() + "'");
                lookup.result().completeExceptionally(MillraceException.of(failure, false));
            }
        });
    }

    /** False if the view has yet to catch up. */
    private boolean answer(Lookup lookup) {
        TopicView topic = topics.get(lookup.name());
        Topic found = lookup.found();
        boolean agrees = found == null
                ? topic == null
                : topic != null
                        && topic.id().equals(found.getId())
                        && topic.partitionCount() >= found.getPartitionCount();
        if (!agrees && !watch.hasReached(lookup.name(), lookup.version())) {
            return false;
        }
        if (topic == null) {
            Failure failure = ErrorCode.UNKNOWN_TOPIC_OR_PARTITION.because(
                    "topic '" + lookup.name() + "' does not exist; create it first");
            lookup.result().completeExceptionally(MillraceException.of(failure, false));
        } else {
            lookup.result().complete(topic);
        }
        return true;
    }

    private void apply(WatchMetadataResponse update, boolean isSnapshot) {
        if (update.hasCluster()) {
            applyBrokers(update.getCluster());
        }
        update.getDeletedTopicsList().forEach(this::delete);
        if (isSnapshot) {
            Set<String> missing = new LinkedHashSet<>(topics.keySet());
            update.getTopicsList().forEach(topic -> missing.remove(topic.getName()));
            missing.forEach(this::delete);
        }
        update.getTopicsList().forEach(this::applyTopic);
        for (Lookup lookup : List.copyOf(lookups)) {
            if (answer(lookup)) {
                lookups.remove(lookup);
            }
        }
    }

    private void applyBrokers(Cluster cluster) {
        nodes.learn(cluster);
        for (Broker broker : cluster.getBrokersList()) {
            Broker before = brokers.put(broker.getNodeId(), broker);
            if (before != null
                    && before.getLive()
                    && !broker.getLive()
                    && !before.getGrpcAddress().isEmpty()) {
                // A machine that vanishes leaves its connections open, and may return at another IP address.
                transport.reconnect(Address.parse(before.getGrpcAddress()));
            }
        }
    }

    private void applyTopic(Topic update) {
        TopicView known = topics.get(update.getName());
        if (known != null && !known.id().equals(update.getId())) {
            delete(update.getName());
        }
        TopicView topic = topics.computeIfAbsent(update.getName(), name -> new TopicView(name, update.getId()));
        for (int partition : topic.apply(update)) {
            listeners.forEach(listener -> listener.onLeaderChanged(topic, partition));
        }
    }

    private void delete(String name) {
        TopicView topic = topics.remove(name);
        if (topic != null) {
            topic.markDeleted();
            listeners.forEach(listener -> listener.onTopicDeleted(topic));
        }
    }
}
