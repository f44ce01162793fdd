package dev.millrace.records;

import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes records into one batch, which starts at offset 0 and has no producer until it is {@linkplain Batch#stamp
 * stamped}. Keys, values and headers are copied as they are appended. Not safe for use by two threads at once.
 */
public final class BatchBuilder {
    /** The most that a record takes besides its key, value and headers: the attributes and six varints. */
    private static final int MAX_RECORD_OVERHEAD_BYTES = 1 + 5 * 5 + 10;

    private static final ThreadLocal<ByteSink> COMPRESSED = ThreadLocal.withInitial(() -> new ByteSink(0));

    private final ByteSink plain;
    private int recordCount;
    private long baseTimestamp;
    private long maxTimestamp = Long.MIN_VALUE;

    public BatchBuilder() {
        this(256);
    }

    /** A builder that starts with room for a batch of this size, and grows past it if need be. */
    public BatchBuilder(int expectedBytes) {
        plain = new ByteSink(Math.max(expectedBytes, Batch.HEADER_BYTES));
        plain.advance(Batch.HEADER_BYTES);
    }

    /** The most that this record adds to any batch, before compression. */
    public static long maxRecordBytes(byte @Nullable [] key, byte @Nullable [] value, List<Header> headers) {
        return MAX_RECORD_OVERHEAD_BYTES
                + (key == null ? 0L : key.length)
                + (value == null ? 0L : value.length)
                + sizeOf(headers);
    }

    public BatchBuilder append(long timestamp, byte @Nullable [] key, byte @Nullable [] value) {
        return append(timestamp, key, value, List.of());
    }

    /** Adds a record; the timestamp is in milliseconds since 1970. */
    public BatchBuilder append(long timestamp, byte @Nullable [] key, byte @Nullable [] value, List<Header> headers) {
        if (recordCount == 0) {
            baseTimestamp = timestamp;
        }
        long timestampDelta = timestamp - baseTimestamp;
        int length = Math.toIntExact(1
                + Varints.sizeOf(timestampDelta)
                + Varints.sizeOf(recordCount)
                + sizeOf(key)
                + sizeOf(value)
                + Varints.sizeOf(headers.size())
                + sizeOf(headers));
        byte[] array = plain.reserve(Varints.sizeOf(length) + length);
        int position = Varints.put(array, plain.size(), length);
        array[position++] = 0; // The attributes, of which none is defined.
        position = Varints.put(array, position, timestampDelta);
        position = Varints.put(array, position, recordCount);
        position = put(array, position, key);
        position = put(array, position, value);
        position = Varints.put(array, position, headers.size());
        for (int i = 0; i < headers.size(); i++) {
            position = put(array, position, headers.get(i).nameBytes());
            position = put(array, position, headers.get(i).value());
        }
        plain.advance(position - plain.size());
        maxTimestamp = Math.max(maxTimestamp, timestamp);
        recordCount++;
        return this;
    }

    public int recordCount() {
        return recordCount;
    }

    /** The size of the batch so far, uncompressed. */
    public int sizeBytes() {
        return plain.size();
    }

    /**
     * The batch, in heap memory. It may be built again with another codec. An uncompressed batch shares the builder's
     * array, so append nothing after building one.
     *
     * @throws IllegalStateException if there is no record
     */
    public Batch build(Codec codec) {
        if (recordCount == 0) {
            throw new IllegalStateException("a batch needs at least one record");
        }
        ByteBuffer bytes = codec == Codec.NONE ? plain.written() : compress(codec);
        bytes.putLong(Batch.BASE_OFFSET, 0)
                .putInt(Batch.LENGTH, bytes.limit() - Batch.PREFIX_BYTES)
                .putInt(Batch.LEADER_EPOCH, -1)
                .put(Batch.MAGIC, Batch.FORMAT)
                .putShort(Batch.ATTRIBUTES, (short) codec.id())
                .putInt(Batch.LAST_OFFSET_DELTA, recordCount - 1)
                .putLong(Batch.BASE_TIMESTAMP, baseTimestamp)
                .putLong(Batch.MAX_TIMESTAMP, maxTimestamp)
                .putInt(Batch.RECORD_COUNT, recordCount);
        Batch batch = Batch.at(bytes, 0);
        batch.stamp(Batch.NO_PRODUCER, (short) -1, -1);
        return batch;
    }

    private ByteBuffer compress(Codec codec) {
        ByteSink out = COMPRESSED.get();
        try {
            out.reserve(Batch.HEADER_BYTES);
            out.advance(Batch.HEADER_BYTES);
            codec.compress(plain.written().position(Batch.HEADER_BYTES), codec.defaultLevel(), out);
            return ByteBuffer.wrap(out.copy());
        } finally {
            out.clear();
        }
    }

    private static long sizeOf(List<Header> headers) {
        long size = 0;
        for (int i = 0; i < headers.size(); i++) {
            size += sizeOf(headers.get(i).nameBytes()) + sizeOf(headers.get(i).value());
        }
        return size;
    }

    private static long sizeOf(byte @Nullable [] field) {
        return field == null ? Varints.sizeOf(-1) : (long) Varints.sizeOf(field.length) + field.length;
    }

    private static int put(byte[] array, int position, byte @Nullable [] field) {
        if (field == null) {
            return Varints.put(array, position, -1);
        }
        int start = Varints.put(array, position, field.length);
        System.arraycopy(field, 0, array, start, field.length);
        return start + field.length;
    }
}
