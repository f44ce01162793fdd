package dev.millrace.bench;

import static java.util.Objects.requireNonNull;

import dev.millrace.client.StoredRecord;
import java.util.Arrays;
import java.util.List;

/** Checks what a group's members get of one producer's records, and times each partition's gaps. For any thread. */
final class Deliveries {
    private static final int NOBODY = -1;

    /** Between two polls of the same member. */
    final Latencies stayingGaps = new Latencies();
    /** Between the polls of two members. */
    final Latencies movingGaps = new Latencies();

    private final OrderCheck order;
    private final int[] lastMembers;
    private final long[] lastNanos;
    private long records;

    Deliveries(int partitions) {
        order = new OrderCheck(1, partitions);
        lastMembers = new int[partitions];
        lastNanos = new long[partitions];
        Arrays.fill(lastMembers, NOBODY);
    }

    /** Throws {@link BenchFailure} at the first record that is out of place. */
    synchronized void onPolled(int member, List<StoredRecord> polled, long nowNanos) {
        for (StoredRecord record : polled) {
            int partition = record.partition().index();
            order.read(partition, record.offset(), Stamp.of(requireNonNull(record.value())));
            if (lastMembers[partition] != NOBODY && lastNanos[partition] != nowNanos) {
                (lastMembers[partition] == member ? stayingGaps : movingGaps).record(nowNanos - lastNanos[partition]);
            }
            lastMembers[partition] = member;
            lastNanos[partition] = nowNanos;
        }
        records += polled.size();
    }

    /** Of how many partitions this member got the latest record. */
    synchronized long partitionsReadBy(int member) {
        return Arrays.stream(lastMembers).filter(last -> last == member).count();
    }

    synchronized long records() {
        return records;
    }
}
