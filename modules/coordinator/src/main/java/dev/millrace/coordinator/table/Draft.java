package dev.millrace.coordinator.table;

import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The writes that go into one batch, and how far that has got. One with no entries is a probe. */
final class Draft {
    enum State {
        /** Certainly not in the log. */
        UNWRITTEN,
        IN_DOUBT,
        COMMITTED
    }

    private static final int RECORD_OVERHEAD_BYTES = 36;

    final List<Entry> entries = new ArrayList<>();
    State state = State.UNWRITTEN;

    /** The offset after its last record, once it is committed. */
    long end = Long.MAX_VALUE;

    private long bytes;

    static long bytesOf(List<Entry> entries) {
        long bytes = 0;
        for (Entry entry : entries) {
            bytes += RECORD_OVERHEAD_BYTES
                    + entry.key().size()
                    + (entry.value() == null ? 0 : entry.value().size());
        }
        return bytes;
    }

    void add(List<Entry> more) {
        entries.addAll(more);
        bytes += bytesOf(more);
    }

    boolean mayHaveChangedTheTable() {
        return state != State.UNWRITTEN && !entries.isEmpty();
    }

    long bytes() {
        return bytes;
    }

    /** A probe is one record with no key, which the apply and Kafka's formatters pass over, and compaction removes. */
    ByteBuffer toBatch(long timeMs) {
        var builder = new BatchBuilder((int) bytes);
        if (entries.isEmpty()) {
            builder.append(timeMs, null, null);
        }
        for (Entry entry : entries) {
            builder.append(
                    timeMs,
                    entry.key().toByteArray(),
                    entry.value() == null ? null : entry.value().toByteArray());
        }
        return builder.build(Codec.NONE).bytes();
    }
}
