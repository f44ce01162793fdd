package dev.millrace.records;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import org.jspecify.annotations.Nullable;

/**
 * What a topic asks of each record that a client writes.
 *
 * @param maxDecompressedBytes of one record of a compressed batch
 * @param nowMs the wall time from which timestamps may differ by {@code beforeMaxMs} and {@code afterMaxMs}
 */
public record RecordRules(boolean needsKeys, int maxDecompressedBytes, long nowMs, long beforeMaxMs, long afterMaxMs) {
    public static final RecordRules NONE = new RecordRules(false, Integer.MAX_VALUE, 0, Long.MAX_VALUE, Long.MAX_VALUE);

    enum Rule {
        HAS_KEY,
        NOT_TOO_LARGE,
        NOT_TOO_OLD,
        NOT_TOO_NEW
    }

    /** The first rule that the cursor's record breaks, if any. A record may always go without a timestamp. */
    @Nullable
    Rule brokenBy(RecordCursor record, boolean isCompressed) {
        long timestamp = record.timestamp();
        if (needsKeys && !record.hasKey()) {
            return Rule.HAS_KEY;
        } else if (isCompressed && record.sizeBytes() > maxDecompressedBytes) {
            return Rule.NOT_TOO_LARGE;
        } else if (timestamp == Batch.NO_TIMESTAMP) {
            return null;
        } else if (timestamp < nowMs) {
            return beforeMaxMs != Long.MAX_VALUE && timestamp < nowMs - beforeMaxMs ? Rule.NOT_TOO_OLD : null;
        }
        return timestamp - nowMs > afterMaxMs ? Rule.NOT_TOO_NEW : null;
    }

    Failure explain(Rule broken, RecordCursor record) {
        return switch (broken) {
            case HAS_KEY ->
                ErrorCode.INVALID_RECORD.because("a record has no key, and the topic is compacted; give it a key");
            case NOT_TOO_LARGE ->
                ErrorCode.INVALID_RECORD.because("a record decompresses to " + record.sizeBytes()
                        + " bytes, and the limit is " + maxDecompressedBytes
                        + "; make it smaller, or raise the topic's max.decompressed.message.bytes");
            case NOT_TOO_OLD -> outOfBounds(record, beforeMaxMs, "before");
            case NOT_TOO_NEW -> outOfBounds(record, afterMaxMs, "after");
        };
    }

    private Failure outOfBounds(RecordCursor record, long boundMs, String side) {
        return ErrorCode.INVALID_TIMESTAMP.because("a record's timestamp, " + record.timestamp() + ", is more than "
                + boundMs + " ms " + side + " the broker's time, " + nowMs
                + "; give milliseconds since 1970 by a right clock, or raise the topic's message.timestamp." + side
                + ".max.ms");
    }
}
