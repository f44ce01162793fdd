package dev.millrace.metadata;

import java.util.function.Consumer;

/** This node's copy of the committed metadata. On the loop. */
public interface MetadataView {
    /** Ends a watch. */
    interface Watch {
        void cancel();
    }

    /** Empty until this node has joined the cluster. */
    String clusterId();

    MetadataImage image();

    /** The Raft leader as far as this node knows, or -1. */
    int controllerId();

    /** Watchers hear of each later change in the order in which they were added, after {@link #image} has moved. */
    Watch watch(Consumer<MetadataChange> watcher);
}
