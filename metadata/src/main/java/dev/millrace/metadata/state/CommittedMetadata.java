package dev.millrace.metadata.state;

import com.google.protobuf.ByteString;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.MetadataView;
import dev.millrace.proto.metadata.MetadataRecord;
import dev.millrace.raft.Quorum;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** This node's copy of the committed state. Entries build up unseen until {@link #publish} shows them as one change. */
public final class CommittedMetadata implements MetadataView {
    private final Set<Watcher> watchers = new LinkedHashSet<>();
    private ClusterState building = ClusterState.EMPTY;
    private ChangeTracker tracker = new ChangeTracker();

    // Volatile for meters and the console, which read from other threads.
    private volatile ClusterState published = ClusterState.EMPTY;
    private volatile String clusterId = "";
    private volatile int controllerId = Quorum.NO_LEADER;

    public void apply(ByteString entry) {
        for (MetadataRecord record : Records.unpack(entry)) {
            building = building.apply(record);
            tracker.note(record);
        }
    }

    public void restore(List<ByteString> chunks) {
        building = ClusterState.EMPTY;
        for (ByteString chunk : chunks) {
            Records.unpack(chunk).forEach(record -> building = building.apply(record));
        }
        tracker.noteAnything();
    }

    /** Shows what has been applied or restored, as the image that ends at {@code end}. */
    public void publish(long end) {
        building = building.with(building.image().withEnd(end));
        MetadataChange change = tracker.between(published.image(), building.image());
        tracker = new ChangeTracker();
        published = building;
        for (Watcher watcher : List.copyOf(watchers)) {
            if (watchers.contains(watcher)) {
                watcher.consumer.accept(change);
            }
        }
    }

    public Iterable<ByteString> snapshot() {
        return new Snapshot(published);
    }

    public ClusterState state() {
        return published;
    }

    public void setClusterId(String id) {
        clusterId = id;
    }

    public void setControllerId(int id) {
        controllerId = id;
    }

    @Override
    public String clusterId() {
        return clusterId;
    }

    @Override
    public MetadataImage image() {
        return published.image();
    }

    @Override
    public int controllerId() {
        return controllerId;
    }

    @Override
    public Watch watch(Consumer<MetadataChange> consumer) {
        Watcher watcher = new Watcher(consumer);
        watchers.add(watcher);
        return watcher;
    }

    private final class Watcher implements Watch {
        private final Consumer<MetadataChange> consumer;

        Watcher(Consumer<MetadataChange> consumer) {
            this.consumer = consumer;
        }

        @Override
        public void cancel() {
            watchers.remove(this);
        }
    }
}
