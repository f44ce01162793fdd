package dev.millrace.cli;

import static java.util.Objects.requireNonNull;

import dev.millrace.client.Admin;
import dev.millrace.client.TopicPartition;
import java.util.List;
import java.util.Map;

/** Where a partition starts and ends now. */
record Extent(TopicPartition partition, long start, long end) {
    static List<Extent> of(List<TopicPartition> partitions, Admin admin) {
        Map<TopicPartition, Long> starts = admin.startOffsets(partitions).await();
        Map<TopicPartition, Long> ends = admin.endOffsets(partitions).await();
        return partitions.stream()
                .map(each -> new Extent(each, requireNonNull(starts.get(each)), requireNonNull(ends.get(each))))
                .toList();
    }

    long nearest(long offset) {
        return Math.max(start, Math.min(offset, end));
    }

    /** Ends the command unless the partition can be read from this offset, which {@code option} gave. */
    long require(long offset, String option) {
        if (offset != nearest(offset)) {
            throw new CommandFailure(partition + " starts at offset " + start + " and ends at " + end
                    + ", so it cannot be read from " + offset + ". Choose another " + option + " or --partition.");
        }
        return offset;
    }
}
