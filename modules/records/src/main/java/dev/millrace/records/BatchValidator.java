package dev.millrace.records;

import static dev.millrace.proto.ErrorCode.BATCH_TOO_LARGE;
import static dev.millrace.proto.ErrorCode.CORRUPT_BATCH;
import static dev.millrace.proto.ErrorCode.UNSUPPORTED_BATCH_FORMAT;
import static dev.millrace.records.MalformedBatchException.invalid;

import dev.millrace.proto.Result;
import java.nio.ByteBuffer;

/** What a leader checks, once, before a client's bytes enter a log. Everything after it trusts them. */
public final class BatchValidator {
    /** One for each thread, for the sake of its decompression buffer. It keeps nothing else between calls. */
    private static final ThreadLocal<RecordCursor> CURSOR = ThreadLocal.withInitial(RecordCursor::new);

    private BatchValidator() {}

    /**
     * Checks that the bytes from position to limit are exactly one batch that a client may write. Never throws, and
     * moves neither position nor limit. The result is a view of the same bytes. A wrong max timestamp is put right in
     * them, or in a copy if they are read-only.
     */
    public static Result<Batch> validate(ByteBuffer bytes, int maxBatchBytes) {
        return validate(bytes, maxBatchBytes, RecordRules.NONE);
    }

    /** The same, under a topic's rules. A failure names records only if the batch is well formed in every other way. */
    public static Result<Batch> validate(ByteBuffer bytes, int maxBatchBytes, RecordRules rules) {
        try {
            Batch batch = wholeBatch(bytes.slice(), maxBatchBytes);
            checkAttributes(batch.attributes());
            checkProducer(batch);
            return Result.ok(withMaxTimestamp(batch, checkRecords(batch, rules)));
        } catch (MalformedBatchException e) {
            return e.failure().asResult();
        }
    }

    /**
     * Checks a batch that comes from a log, down to its records. Unlike a client's it may have been compacted: it may lack
     * some or all of its records, and bear a delete horizon or the time of its append. Never throws.
     */
    public static Result<Batch> validateStored(ByteBuffer bytes) {
        RecordCursor records = CURSOR.get();
        try {
            Batch batch = wholeBatch(bytes.slice(), Integer.MAX_VALUE);
            if (!batch.hasPlausibleCount()) {
                throw invalid("the batch's record count is " + batch.recordCount() + ", with a last offset delta of "
                        + batch.lastOffsetDelta() + " and " + batch.sizeBytes() + " bytes");
            }
            records.open(batch);
            for (int previous = -1; records.next(); previous = records.offsetDelta()) {
                if (records.offsetDelta() <= previous || records.offsetDelta() > batch.lastOffsetDelta()) {
                    throw invalid("offset delta " + records.offsetDelta() + " follows " + previous
                            + " in a batch whose last is " + batch.lastOffsetDelta());
                }
            }
            return Result.ok(batch);
        } catch (MalformedBatchException e) {
            return e.failure().asResult();
        } finally {
            records.release();
        }
    }

    private static Batch wholeBatch(ByteBuffer bytes, int maxBatchBytes) {
        int size = bytes.limit();
        if (size > maxBatchBytes) {
            throw new MalformedBatchException(
                    BATCH_TOO_LARGE,
                    "the batch has " + size + " bytes and the limit is " + maxBatchBytes
                            + "; send smaller batches or raise the topic's max.message.bytes");
        }
        // The older formats have their magic in the same place, and may be shorter than a v2 header.
        int magic = size > Batch.MAGIC ? bytes.get(Batch.MAGIC) : Batch.FORMAT;
        if (magic == 0 || magic == 1) {
            throw new MalformedBatchException(
                    UNSUPPORTED_BATCH_FORMAT,
                    "message format v" + magic
                            + " is not supported; set the client to Kafka 0.11 or later, so that it writes v2");
        }
        if (magic != Batch.FORMAT) {
            throw new MalformedBatchException(
                    CORRUPT_BATCH, "the bytes are not a record batch: the magic is " + magic + ", not 2");
        }
        if (!Batch.fitsAt(bytes, 0)) {
            throw new MalformedBatchException(
                    CORRUPT_BATCH, "the batch is cut short, or its length is wrong: there are " + size + " bytes");
        }
        Batch batch = Batch.at(bytes, 0);
        if (!batch.isIntact()) {
            throw new MalformedBatchException(CORRUPT_BATCH, "the batch fails its CRC-32C checksum");
        }
        if (batch.sizeBytes() < size) {
            throw invalid(
                    (size - batch.sizeBytes()) + " bytes follow the batch; send exactly one batch for a partition");
        }
        return batch;
    }

    private static void checkAttributes(int attributes) {
        if ((attributes & Batch.CONTROL) != 0) {
            throw invalid("a client may not write a control batch");
        }
        if ((attributes & Batch.TRANSACTIONAL) != 0) {
            throw invalid("transactional batches are not supported");
        }
        if ((attributes & Batch.LOG_APPEND_TIME) != 0) {
            throw invalid("a client may not set the log-append-time flag");
        }
        if ((attributes & ~Batch.CODEC_BITS) != 0) {
            throw invalid("the batch's attributes, 0x" + Integer.toHexString(attributes)
                    + ", have bits that a client may not set");
        }
    }

    /** Without a producer id the other two fields mean nothing, and clients fill them in differently. */
    private static void checkProducer(Batch batch) {
        if (batch.producerId() != Batch.NO_PRODUCER
                && (batch.producerId() < 0 || batch.producerEpoch() < 0 || batch.baseSequence() < 0)) {
            throw invalid("producer id " + batch.producerId() + ", epoch " + batch.producerEpoch() + " and sequence "
                    + batch.baseSequence() + " may not be negative, unless the id is -1");
        }
    }

    /** Returns the largest timestamp. */
    private static long checkRecords(Batch batch, RecordRules rules) {
        if (batch.recordCount() < 1) {
            throw invalid("the batch's record count is " + batch.recordCount() + "; it needs at least one record");
        }
        if (batch.lastOffsetDelta() != batch.recordCount() - 1) {
            throw invalid("the batch's last offset delta is " + batch.lastOffsetDelta() + ", but its record count is "
                    + batch.recordCount());
        }
        RecordCursor records = CURSOR.get();
        try {
            records.open(batch);
            boolean isCompressed = batch.codec() != Codec.NONE;
            long maxTimestamp = Long.MIN_VALUE;
            Offenders offenders = null;
            for (int index = 0; records.next(); index++) {
                if (records.offsetDelta() != index) {
                    throw invalid("record " + index + " has offset delta " + records.offsetDelta()
                            + "; deltas count up from 0");
                }
                maxTimestamp = Math.max(maxTimestamp, records.timestamp());
                RecordRules.Rule broken = rules.brokenBy(records, isCompressed);
                if (broken != null) {
                    offenders = offenders == null ? new Offenders(broken, rules.explain(broken, records)) : offenders;
                    offenders.add(broken, index);
                }
            }
            if (offenders != null) {
                throw new MalformedBatchException(offenders.failure());
            }
            return maxTimestamp;
        } finally {
            records.release();
        }
    }

    /** Some clients leave the field unset, and lookup by time and retention depend on it. */
    private static Batch withMaxTimestamp(Batch batch, long maxTimestamp) {
        if (batch.maxTimestamp() == maxTimestamp) {
            return batch;
        }
        ByteBuffer bytes = batch.bytes();
        Batch mended =
                bytes.isReadOnly() ? Batch.at(ByteBuffer.allocate(bytes.limit()).put(bytes), 0) : batch;
        mended.setMaxTimestamp(maxTimestamp);
        return mended;
    }
}
