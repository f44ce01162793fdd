package dev.millrace.metadata;

import java.util.Map;

/** A topic's settings: those given for it, over the cluster's defaults. */
public record TopicSettings(Map<String, String> given, Map<String, String> clusterDefaults) {
    /** The ISR size below which nothing commits, for a partition with this many replicas. */
    public int minInSyncReplicas(int replicas) {
        return Math.min(replicas, Integer.parseInt(value("min.insync.replicas", Integer.toString(replicas / 2 + 1))));
    }

    /** Whether a replica must sync a batch before it counts as holding it. */
    public boolean isSynced() {
        return value("durability", "synced").equals("synced");
    }

    public int maxBatchBytes() {
        return Integer.parseInt(value("max.message.bytes", "1048588"));
    }

    public long segmentBytes() {
        return Long.parseLong(value("segment.bytes", "1073741824"));
    }

    private String value(String name, String otherwise) {
        return given.getOrDefault(name, clusterDefaults.getOrDefault(name, otherwise));
    }
}
