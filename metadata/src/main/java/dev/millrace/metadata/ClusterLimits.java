package dev.millrace.metadata;

/**
 * How large a cluster may grow. Together the limits keep every decision within one Raft entry: the largest are the
 * creation of a topic and the fencing of a broker.
 */
public final class ClusterLimits {
    public static final int TOPIC_PARTITIONS_MAX = 100_000;
    public static final int OFFSETS_PARTITIONS_MAX = 1000;
    public static final int BROKER_PARTITIONS_MAX = 200_000;
    public static final int CLUSTER_PARTITIONS_MAX = 2_000_000;
    public static final int REPLICATION_FACTOR_MAX = 16;

    /** The most partitions in one message to the controller, and in one entry of a change that can be split. */
    public static final int BATCH_PARTITIONS_MAX = 10_000;

    /** The most partitions in one call for elections, and in its answer. */
    public static final int ELECTIONS_MAX = 50_000;

    private ClusterLimits() {}
}
