package dev.millrace.client.internal.cluster;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.v1.Partition;
import dev.millrace.proto.v1.Topic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What is known of one incarnation of a topic. Any thread may read all but the leaders. */
public final class TopicView {
    public static final int NO_LEADER = -1;
    public static final Failure LEADERLESS = ErrorCode.LEADER_NOT_AVAILABLE.because("the partition has no leader");

    private final String name;
    private final String id;
    private final Map<Integer, Partition> partitions = new HashMap<>();
    private volatile int partitionCount;
    private volatile int maxBatchBytes;
    private volatile boolean deleted;

    TopicView(String name, String id) {
        this.name = name;
        this.id = id;
    }

    public String name() {
        return name;
    }

    public String id() {
        return id;
    }

    public int partitionCount() {
        return partitionCount;
    }

    public int maxBatchBytes() {
        return maxBatchBytes;
    }

    public boolean isDeleted() {
        return deleted;
    }

    public int leader(int index) {
        Partition partition = partitions.get(index);
        return partition != null && partition.hasLeader() ? partition.getLeader() : NO_LEADER;
    }

    /** Why a partition at or past the count cannot be used. */
    public Failure lacks(int index) {
        return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION.because(
                "topic '" + name + "' has no partition " + index + "; it has 0 to " + (partitionCount - 1));
    }

    /** Why the topic cannot be used once it {@link #isDeleted}. */
    public Failure deletion() {
        return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION.because("topic '" + name + "' was deleted");
    }

    /** Returns the partitions that are new or have a new leader epoch. */
    List<Integer> apply(Topic update) {
        maxBatchBytes = update.getMaxBatchBytes();
        partitionCount = update.getPartitionCount();
        List<Integer> moved = new ArrayList<>();
        for (Partition partition : update.getPartitionsList()) {
            Partition before = partitions.put(partition.getIndex(), partition);
            if (before == null || before.getLeaderEpoch() != partition.getLeaderEpoch()) {
                moved.add(partition.getIndex());
            }
        }
        return moved;
    }

    void markDeleted() {
        deleted = true;
    }
}
