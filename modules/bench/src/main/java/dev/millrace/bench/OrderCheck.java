package dev.millrace.bench;

/** Checks that each producer's records come out of each partition once and in order. On the reader's thread. */
final class OrderCheck {
    private final long[][] expected;

    OrderCheck(int producers, int partitions) {
        expected = new long[producers][partitions];
    }

    /** Throws {@link BenchFailure} at the first record that is out of place. */
    void read(int partition, long offset, Stamp stamp) {
        long sequence = expected[stamp.producer()][partition]++;
        if (stamp.sequence() != sequence) {
            throw new BenchFailure(
                    "Records were %s: partition %d has producer %d's record %d at offset %d, where its record %d belongs"
                            .formatted(
                                    stamp.sequence() < sequence ? "repeated" : "lost or reordered",
                                    partition,
                                    stamp.producer(),
                                    stamp.sequence(),
                                    offset,
                                    sequence));
        }
    }
}
