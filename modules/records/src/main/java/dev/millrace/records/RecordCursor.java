package dev.millrace.records;

import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Steps through a batch's records and allocates nothing unless it is asked for a field.
 *
 * <pre>{@code
 * for (var records = new RecordCursor(batch); records.next(); ) { ... records.offset() ... }
 * }</pre>
 *
 * A cursor that is {@linkplain #open opened} on one batch after another decompresses them all into the same buffer.
 * It checks every length, and throws {@link MalformedBatchException}; it does not check the batch's checksum.
 */
public final class RecordCursor {
    private static final ByteBuffer NO_RECORDS = ByteBuffer.allocate(0);

    private final ByteSink decompressed = new ByteSink(0);
    private ByteBuffer records = NO_RECORDS;
    private int firstPosition;
    private int recordCount;
    private long baseOffset;
    private long baseTimestamp;
    private boolean hasAppendTime;

    private int recordsRead;
    private int position;
    /** The end of the current record, which no field may pass. */
    private int end;

    private int sizeBytes;
    private int offsetDeltaPosition;
    private int offsetDelta;
    private long timestampDelta;
    private int keyPosition;
    private int keyLength;
    private int valuePosition;
    private int valueLength;
    private int headersPosition;
    private int headerCount;

    /** A cursor with no records, to {@link #open} later. */
    public RecordCursor() {}

    public RecordCursor(Batch batch) {
        open(batch);
    }

    /** Moves to before this batch's first record. Views of the previous batch's fields are no longer good. */
    public void open(Batch batch) {
        release();
        ByteBuffer body = batch.bytes().position(Batch.HEADER_BYTES);
        if (batch.codec() != Codec.NONE && body.hasRemaining()) {
            batch.codec().decompress(body, decompressed);
            body = decompressed.written();
        }
        records = body;
        firstPosition = body.position();
        position = firstPosition;
        recordCount = batch.recordCount();
        baseOffset = batch.baseOffset();
        hasAppendTime = batch.hasAppendTime();
        baseTimestamp = hasAppendTime ? batch.maxTimestamp() : batch.baseTimestamp();
    }

    /** Lets go of the batch, and of the buffer if it has grown large. */
    public void release() {
        decompressed.clear();
        records = NO_RECORDS;
        recordCount = 0;
        recordsRead = 0;
        position = 0;
    }

    /** Moves to the next record; false if there is none. */
    public boolean next() {
        end = records.limit();
        if (recordsRead >= recordCount || position == end) {
            requireCountHolds();
            return false;
        }
        sizeBytes = readLength(1, "its length");
        end = position + sizeBytes;
        position++; // The attributes, of which none is defined.
        timestampDelta = readVarlong();
        offsetDeltaPosition = position;
        offsetDelta = readVarint();
        keyLength = readLength(-1, "its key's length");
        keyPosition = skip(keyLength);
        valueLength = readLength(-1, "its value's length");
        valuePosition = skip(valueLength);
        headerCount = readLength(0, "its header count");
        headersPosition = position;
        for (int i = 0; i < headerCount; i++) {
            skip(readLength(0, "the length of a header's name"));
            skip(readLength(-1, "the length of a header's value"));
        }
        if (position != end) {
            throw malformed((end - position) + " bytes follow its last field");
        }
        recordsRead++;
        return true;
    }

    public long offset() {
        return baseOffset + offsetDelta;
    }

    /** In milliseconds since 1970; -1 if the producer gave none. */
    public long timestamp() {
        return hasAppendTime ? baseTimestamp : baseTimestamp + timestampDelta;
    }

    public boolean hasKey() {
        return keyLength >= 0;
    }

    /** Whether the record says that its key is deleted: it has a key and no value. */
    public boolean isTombstone() {
        return hasKey() && valueLength < 0;
    }

    /** -1 if there is no key. */
    public int keyLength() {
        return keyLength;
    }

    /** Copies the key, which the record must have, to this position of the array. */
    public void copyKeyTo(byte[] target, int targetPosition) {
        records.get(keyPosition, target, targetPosition, keyLength);
    }

    /** A view, good while the batch's bytes are and until the cursor is opened again. */
    public @Nullable ByteBuffer key() {
        return keyLength < 0 ? null : records.slice(keyPosition, keyLength);
    }

    /** A view, good while the batch's bytes are and until the cursor is opened again. */
    public @Nullable ByteBuffer value() {
        return valueLength < 0 ? null : records.slice(valuePosition, valueLength);
    }

    public byte @Nullable [] copyKey() {
        return keyLength < 0 ? null : copy(keyPosition, keyLength);
    }

    public byte @Nullable [] copyValue() {
        return valueLength < 0 ? null : copy(valuePosition, valueLength);
    }

    /** Copies, in the order in which they were written. */
    public List<Header> headers() {
        if (headerCount == 0) {
            return List.of();
        }
        var headers = new Header[headerCount];
        position = headersPosition; // Reading them all leads back to the record's end.
        for (int i = 0; i < headerCount; i++) {
            int nameLength = readVarint();
            byte[] name = copy(skip(nameLength), nameLength);
            int length = readVarint();
            headers[i] = new Header(name, length < 0 ? null : copy(skip(length), length));
        }
        return List.of(headers);
    }

    /** Uncompressed, and without its own length. */
    int sizeBytes() {
        return sizeBytes;
    }

    int offsetDelta() {
        return offsetDelta;
    }

    /** Moves back to before the first record. */
    void rewind() {
        recordsRead = 0;
        position = firstPosition;
    }

    /** Appends the current record, with this much added to its timestamp's delta. */
    void copyTo(ByteSink out, long timestampShift) {
        long delta = timestampDelta + timestampShift;
        int restBytes = end - offsetDeltaPosition;
        int length = 1 + Varints.sizeOf(delta) + restBytes;
        byte[] array = out.reserve(Varints.sizeOf(length) + length);
        int at = Varints.put(array, out.size(), length);
        array[at++] = 0; // The attributes.
        out.advance(Varints.put(array, at, delta) - out.size());
        out.write(records, offsetDeltaPosition, restBytes);
    }

    private byte[] copy(int from, int length) {
        var copy = new byte[length];
        records.get(from, copy);
        return copy;
    }

    /** Passes over a field, which is null if its length is -1, and returns where it starts. */
    private int skip(int length) {
        int start = position;
        position += Math.max(length, 0);
        return start;
    }

    private int readLength(int least, String what) {
        int length = readVarint();
        if (length < least || length > end - position) {
            throw malformed(what + " is " + length + ", with " + (end - position) + " bytes left");
        }
        return length;
    }

    private int readVarint() {
        int start = position;
        long value = readVarlong();
        if (value != (int) value || position - start > 5) {
            throw malformed("a number does not fit in 32 bits");
        }
        return (int) value;
    }

    private long readVarlong() {
        long zigZag = 0;
        for (int shift = 0; shift < Long.SIZE && position < end; shift += 7) {
            byte next = records.get(position++);
            zigZag |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return (zigZag >>> 1) ^ -(zigZag & 1);
            }
        }
        throw malformed("a number is cut short or too long");
    }

    private void requireCountHolds() {
        if (recordsRead != recordCount || position != end) {
            throw MalformedBatchException.invalid("the batch's record count is " + recordCount + ", but it holds "
                    + (position == end ? recordsRead : "more"));
        }
    }

    private MalformedBatchException malformed(String cause) {
        return MalformedBatchException.invalid("record " + recordsRead + " of the batch is malformed: " + cause);
    }
}
