package dev.millrace.metadata.state;

import dev.millrace.metadata.PartitionState;

/** How many partitions the cluster has, and how many have a replica outside the ISR. */
public record PartitionCounts(int total, int underReplicated) {
    static final PartitionCounts NONE = new PartitionCounts(0, 0);

    PartitionCounts plus(PartitionState partition) {
        return add(partition, 1);
    }

    PartitionCounts minus(PartitionState partition) {
        return add(partition, -1);
    }

    private PartitionCounts add(PartitionState partition, int step) {
        return new PartitionCounts(
                total + step,
                underReplicated + (partition.isr().size() < partition.replicas().size() ? step : 0));
    }
}
