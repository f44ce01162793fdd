package dev.millrace.grpc;

import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.v1.Cluster;
import dev.millrace.proto.v1.Partition;
import dev.millrace.proto.v1.WatchMetadataRequest;
import dev.millrace.proto.v1.WatchMetadataResponse;
import dev.millrace.runtime.Timer;
import dev.millrace.service.Service;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.HashSet;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One {@code WatchMetadata} call. It notes what has changed, not how, so a slow reader costs bounded memory. */
final class MetadataWatch {
    private static final long HEARTBEAT_MS = 500;

    private final Service service;
    private final Call<WatchMetadataResponse> call;
    private final boolean allTopics;
    private final Set<String> names;

    /** What the client will have once the update that is under way has gone. */
    private MetadataImage told = MetadataImage.EMPTY;

    private @Nullable Cluster toldCluster;

    /** The partitions that differ from {@link #told}, by the name of their topic. */
    private final NavigableMap<String, BitSet> changed = new TreeMap<>();

    /** What is left of the update that is under way. */
    private final Queue<String> unsentDeletions = new ArrayDeque<>();

    private final NavigableMap<String, BitSet> unsent = new TreeMap<>();

    MetadataWatch(Service service, WatchMetadataRequest request, Call<WatchMetadataResponse> call) {
        this.service = service;
        this.call = call;
        this.allTopics = request.getAllTopics();
        this.names = new HashSet<>(request.getTopicsList());
    }

    void start() {
        (allTopics ? service.metadata().image().topicsByName().keySet() : names).forEach(this::changesOf);
        MetadataView.Watch watch = service.metadata().watch(change -> call.guarded(() -> note(change)));
        Timer heartbeat = service.loop().repeat(HEARTBEAT_MS, () -> call.guarded(() -> send(true)));
        call.onEnd(watch::cancel);
        call.onEnd(heartbeat::cancel);
        call.onRoom(() -> send(false));
        send(true);
    }

    private void note(MetadataChange change) {
        for (Topic deleted : change.deletedTopics()) {
            if (told.topic(deleted.name()) == null) {
                changed.remove(deleted.name());
            } else if (isWatched(deleted)) {
                changesOf(deleted.name());
            }
        }
        for (PartitionId partition : change.partitions()) {
            Topic topic = change.after().topic(partition.topicId());
            if (topic != null && isWatched(topic)) {
                changesOf(topic.name()).set(partition.index());
            }
        }
        send(!change.before().brokers().equals(change.after().brokers()));
    }

    private boolean isWatched(Topic topic) {
        return allTopics || names.contains(topic.name());
    }

    private BitSet changesOf(String name) {
        return changed.computeIfAbsent(name, key -> new BitSet());
    }

    private void send(boolean evenIfUnchanged) {
        boolean due = evenIfUnchanged;
        while (call.hasRoom() && (due || isUnderWay() || !changed.isEmpty())) {
            due = false;
            WatchMetadataResponse.Builder part = WatchMetadataResponse.newBuilder();
            if (!isUnderWay()) {
                beginUpdate(part);
            }
            fill(part);
            call.send(part.setVersion(told.end()).setMore(isUnderWay()).build());
        }
    }

    private boolean isUnderWay() {
        return !unsentDeletions.isEmpty() || !unsent.isEmpty();
    }

    private void beginUpdate(WatchMetadataResponse.Builder part) {
        Cluster cluster = Descriptions.cluster(service);
        if (!cluster.equals(toldCluster)) {
            part.setCluster(cluster);
            toldCluster = cluster;
        }
        MetadataImage now = service.metadata().image();
        changed.forEach((name, partitions) -> {
            Topic before = told.topic(name);
            Topic after = now.topic(name);
            boolean same = before != null && after != null && before.id().equals(after.id());
            if (before != null && !same) {
                unsentDeletions.add(name);
            }
            if (after != null && !same) {
                partitions.clear();
                partitions.set(0, after.partitions().size());
            }
            if (after != null) {
                unsent.put(name, partitions);
            }
        });
        changed.clear();
        told = now;
    }

    private void fill(WatchMetadataResponse.Builder part) {
        int roomBytes = Fields.DEFAULT_RESPONSE_BYTES;
        while (roomBytes > 0 && !unsentDeletions.isEmpty()) {
            roomBytes -= unsentDeletions.element().length();
            part.addDeletedTopics(unsentDeletions.remove());
        }
        while (roomBytes > 0 && !unsent.isEmpty()) {
            Topic topic = Objects.requireNonNull(told.topic(unsent.firstKey()));
            BitSet partitions = unsent.firstEntry().getValue();
            var described = Descriptions.outline(topic);
            roomBytes -= described.build().getSerializedSize();
            int index = partitions.nextSetBit(0);
            for (; index >= 0 && roomBytes > 0; index = partitions.nextSetBit(index + 1)) {
                Partition partition = Descriptions.partition(topic, index);
                roomBytes -= partition.getSerializedSize();
                described.addPartitions(partition);
            }
            part.addTopics(described);
            if (index < 0) {
                unsent.remove(topic.name());
            } else {
                partitions.clear(0, index);
            }
        }
    }
}
