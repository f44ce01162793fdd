package dev.millrace.chaos.real.load;

import com.google.common.primitives.Ints;
import dev.millrace.chaos.history.Keying;
import dev.millrace.chaos.history.Partition;
import dev.millrace.client.TopicSpec;
import dev.millrace.records.Header;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A topic under load: its settings, what they allow to become of its records, and how a record carries a payload. */
public enum Subject {
    /** With default settings. */
    KEPT(Ledger.TOPIC),
    /** Keyed, with tombstones. */
    COMPACTED("chaos-compacted"),
    /** Its records expire, or are deleted by a call. */
    RETAINED("chaos-retained"),
    /** Its records are large, and expire. */
    BULK("chaos-bulk");

    /** The name of the one header that a record may have. */
    static final String HEADER = "payload";

    static final int BULK_BYTES = 128 << 10;

    private static final Keying KEYING = new Keying(10, 300);
    private static final long TOMBSTONE_MS = 2_000;
    private static final long RETENTION_MS = 15_000;

    /** Each roll takes a checkpoint, and many of those would leave the journal little to replay. */
    private static final long ROLL_MS = 10_000;

    private final String topic;

    Subject(String topic) {
        this.topic = topic;
    }

    public String topic() {
        return topic;
    }

    public TopicSpec spec() {
        TopicSpec spec = TopicSpec.named(topic).partitions(Ledger.PARTITIONS);
        return switch (this) {
            case KEPT -> spec;
            case COMPACTED ->
                spec.setting("cleanup.policy", "compact")
                        .setting("max.compaction.lag.ms", Long.toString(ROLL_MS))
                        .setting("delete.retention.ms", Long.toString(TOMBSTONE_MS));
            case RETAINED, BULK ->
                spec.setting("retention.ms", Long.toString(RETENTION_MS)).setting("segment.ms", Long.toString(ROLL_MS));
        };
    }

    /** Tells the history what {@link #spec} allows. */
    void allowRemovals(Partition partition) {
        if (this == COMPACTED) {
            partition.keyBy(KEYING).allow(0, TOMBSTONE_MS);
        } else if (this != KEPT) {
            partition.retention().allowAfter(RETENTION_MS);
        }
    }

    int recordBytes() {
        return this == BULK ? BULK_BYTES : Payload.BYTES;
    }

    byte @Nullable [] key(byte[] payload) {
        return this == COMPACTED ? Ints.toByteArray(KEYING.keyOf(Ints.fromByteArray(payload))) : null;
    }

    byte @Nullable [] value(byte[] payload) {
        if (this == BULK) {
            return Arrays.copyOf(payload, BULK_BYTES);
        }
        return isTombstone(payload) ? null : payload;
    }

    /** A tombstone has no value, so it carries its payload here. */
    byte @Nullable [] header(byte[] payload) {
        return isTombstone(payload) ? payload : null;
    }

    /** Null unless the parts are those of some payload. */
    byte @Nullable [] payloadOf(byte @Nullable [] key, byte @Nullable [] value, byte @Nullable [] header) {
        byte[] carrier = value != null ? value : header;
        if (carrier == null || carrier.length < Payload.BYTES) {
            return null;
        }
        byte[] payload = Arrays.copyOf(carrier, Payload.BYTES);
        return Arrays.equals(key, key(payload)) && Arrays.equals(value, value(payload)) ? payload : null;
    }

    byte @Nullable [] payloadOf(byte @Nullable [] key, byte @Nullable [] value, List<Header> headers) {
        return payloadOf(key, value, headers.isEmpty() ? null : headers.get(0).value());
    }

    /** Whether a log with these values has nothing left to compact. */
    boolean isCleaned(List<Integer> values) {
        return this != COMPACTED
                || (values.stream().noneMatch(KEYING::isTombstone)
                        && values.stream().map(KEYING::keyOf).distinct().count() == values.size());
    }

    private boolean isTombstone(byte[] payload) {
        return this == COMPACTED && KEYING.isTombstone(Ints.fromByteArray(payload));
    }
}
