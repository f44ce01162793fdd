package dev.millrace.records;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** A view of one v2 record batch. It does not own its bytes, and trusts them: see {@link #isIntact}. */
public final class Batch {
    /** The base offset and the length: what it takes to find the next batch. */
    public static final int PREFIX_BYTES = 12;

    public static final int HEADER_BYTES = 61;
    public static final long NO_PRODUCER = -1;
    public static final long NO_TIMESTAMP = -1;

    /** Later than any time, so that "the horizon has passed" needs no second test. */
    public static final long NO_DELETE_HORIZON = Long.MAX_VALUE;

    /** The most offsets that one batch can cover. */
    public static final int MAX_SPAN = Integer.MAX_VALUE;

    static final byte FORMAT = 2;
    static final int BASE_OFFSET = 0;
    static final int LENGTH = 8;
    static final int LEADER_EPOCH = 12;
    static final int MAGIC = 16;
    static final int CRC = 17;
    static final int ATTRIBUTES = 21;
    static final int LAST_OFFSET_DELTA = 23;
    static final int BASE_TIMESTAMP = 27;
    static final int MAX_TIMESTAMP = 35;
    static final int PRODUCER_ID = 43;
    static final int PRODUCER_EPOCH = 51;
    static final int BASE_SEQUENCE = 53;
    static final int RECORD_COUNT = 57;

    // The bits of the attributes.
    static final int CODEC_BITS = 0x07;
    static final int LOG_APPEND_TIME = 0x08;
    static final int TRANSACTIONAL = 0x10;
    static final int CONTROL = 0x20;
    static final int DELETE_HORIZON = 0x40;

    private final ByteBuffer bytes;

    private Batch(ByteBuffer bytes) {
        this.bytes = bytes;
    }

    /** The batch that starts at this position, which the caller knows to lie whole in the buffer. */
    public static Batch at(ByteBuffer buffer, int position) {
        return new Batch(buffer.slice(position, sizeAt(buffer, position)));
    }

    /**
     * A batch of no records and no producer, which stands for removed ones so that a log's offsets stay contiguous.
     *
     * @param end exclusive; from 1 to {@link #MAX_SPAN} past the base
     * @param maxTimestamp that of what it stands for, or {@link #NO_TIMESTAMP}
     */
    public static Batch filler(long baseOffset, long end, int leaderEpoch, long maxTimestamp) {
        if (end <= baseOffset || end - baseOffset > MAX_SPAN) {
            throw new IllegalArgumentException("no batch can cover the offsets from " + baseOffset + " to " + end);
        }
        return sealed(ByteBuffer.allocate(HEADER_BYTES)
                .putLong(BASE_OFFSET, baseOffset)
                .putInt(LEADER_EPOCH, leaderEpoch)
                .put(MAGIC, FORMAT)
                .putInt(LAST_OFFSET_DELTA, (int) (end - baseOffset - 1))
                .putLong(BASE_TIMESTAMP, NO_TIMESTAMP)
                .putLong(MAX_TIMESTAMP, maxTimestamp)
                .putLong(PRODUCER_ID, NO_PRODUCER)
                .putShort(PRODUCER_EPOCH, (short) -1)
                .putInt(BASE_SEQUENCE, -1));
    }

    /** Makes a batch of the whole buffer, by filling in its length and checksum. */
    static Batch sealed(ByteBuffer bytes) {
        Batch batch = at(bytes.putInt(LENGTH, bytes.limit() - PREFIX_BYTES), 0);
        batch.redoChecksum();
        return batch;
    }

    /** The size that the batch at this position claims; it needs only {@link #PREFIX_BYTES} there. */
    public static int sizeAt(ByteBuffer buffer, int position) {
        return PREFIX_BYTES + buffer.getInt(position + LENGTH);
    }

    /** Whether a batch of a plausible size lies whole between this position and the buffer's limit. */
    public static boolean fitsAt(ByteBuffer buffer, int position) {
        int room = buffer.limit() - position;
        return room >= HEADER_BYTES && sizeAt(buffer, position) >= HEADER_BYTES && sizeAt(buffer, position) <= room;
    }

    /** A view of all of the batch, from position 0. */
    public ByteBuffer bytes() {
        return bytes.duplicate();
    }

    public int sizeBytes() {
        return bytes.limit();
    }

    public long baseOffset() {
        return bytes.getLong(BASE_OFFSET);
    }

    /** The offset after the last one that the batch covers. */
    public long endOffset() {
        return baseOffset() + lastOffsetDelta() + 1;
    }

    public int lastOffsetDelta() {
        return bytes.getInt(LAST_OFFSET_DELTA);
    }

    public int leaderEpoch() {
        return bytes.getInt(LEADER_EPOCH);
    }

    public long maxTimestamp() {
        return bytes.getLong(MAX_TIMESTAMP);
    }

    public long producerId() {
        return bytes.getLong(PRODUCER_ID);
    }

    public short producerEpoch() {
        return bytes.getShort(PRODUCER_EPOCH);
    }

    public int baseSequence() {
        return bytes.getInt(BASE_SEQUENCE);
    }

    /** The sequence that the producer's next batch starts with. Sequences wrap to 0 after the largest int. */
    public int nextSequence() {
        return (baseSequence() + lastOffsetDelta() + 1) & Integer.MAX_VALUE;
    }

    public int recordCount() {
        return bytes.getInt(RECORD_COUNT);
    }

    /** Whether it holds no record. It covers its offsets all the same. */
    public boolean isEmpty() {
        return recordCount() == 0;
    }

    /** Whether it holds a record at or past the offset. Only if that lies inside a compacted batch are records read. */
    public boolean hasRecordFrom(long offset) {
        if (isEmpty() || offset >= endOffset()) {
            return false;
        }
        boolean found = offset < baseOffset() + recordCount(); // No record lies below its index.
        if (!found) {
            for (var records = new RecordCursor(this); !found && records.next(); ) {
                found = records.offset() >= offset;
            }
        }
        return found;
    }

    /** Whether the record count fits the offsets covered and the size, as in any stored batch, compacted or not. */
    public boolean hasPlausibleCount() {
        return lastOffsetDelta() >= 0
                && recordCount() >= 0
                && recordCount() - 1 <= lastOffsetDelta()
                && isEmpty() == (sizeBytes() == HEADER_BYTES);
    }

    /** Whether its records all bear the time at which the leader took them, which is {@link #maxTimestamp}. */
    public boolean hasAppendTime() {
        return (attributes() & LOG_APPEND_TIME) != 0;
    }

    /** When the leader took it, if it {@link #hasAppendTime}; else {@link #NO_TIMESTAMP}. */
    public long appendTime() {
        return hasAppendTime() ? maxTimestamp() : NO_TIMESTAMP;
    }

    public boolean hasDeleteHorizon() {
        return (attributes() & DELETE_HORIZON) != 0;
    }

    /** From when its tombstones may be removed, in milliseconds since 1970; or {@link #NO_DELETE_HORIZON}. */
    public long deleteHorizon() {
        return hasDeleteHorizon() ? baseTimestamp() : NO_DELETE_HORIZON;
    }

    public Codec codec() {
        return Codec.withId(attributes() & CODEC_BITS);
    }

    /** Whether the batch holds a marker, which takes an offset but is not for consumers. */
    public boolean isControl() {
        return (attributes() & CONTROL) != 0;
    }

    /** Names the batch's producer and its place in that producer's order, and redoes the checksum. May be repeated. */
    public void stamp(long producerId, short producerEpoch, int baseSequence) {
        bytes.putLong(PRODUCER_ID, producerId)
                .putShort(PRODUCER_EPOCH, producerEpoch)
                .putInt(BASE_SEQUENCE, baseSequence);
        redoChecksum();
    }

    /** Gives the batch its place in a log. The checksum covers neither field. */
    public void place(long baseOffset, int leaderEpoch) {
        bytes.putLong(BASE_OFFSET, baseOffset).putInt(LEADER_EPOCH, leaderEpoch);
    }

    /** The same batch in heap memory of its own. */
    public Batch copy() {
        return new Batch(ByteBuffer.allocate(sizeBytes()).put(bytes()).flip());
    }

    /** A copy whose records all bear this time in place of their producer's. */
    public Batch withAppendTime(long timeMs) {
        Batch stamped = copy();
        stamped.bytes.putShort(ATTRIBUTES, (short) (attributes() | LOG_APPEND_TIME));
        stamped.setMaxTimestamp(timeMs);
        return stamped;
    }

    /** A copy with no records, which keeps the offsets, leader epoch, max timestamp and producer fields. */
    public Batch emptied() {
        return sealed(ByteBuffer.allocate(HEADER_BYTES)
                .put(header())
                .flip()
                .putShort(ATTRIBUTES, (short) (attributes() & ~(CODEC_BITS | DELETE_HORIZON)))
                .putLong(BASE_TIMESTAMP, NO_TIMESTAMP)
                .putInt(RECORD_COUNT, 0));
    }

    /** A filler for those offsets of this empty batch that lie in the range, of which there must be some. */
    public Batch trimmed(long start, long end) {
        if (!isEmpty()) {
            throw new IllegalStateException("the batch at offset " + baseOffset() + " has records");
        }
        return filler(Math.max(start, baseOffset()), Math.min(end, endOffset()), leaderEpoch(), maxTimestamp());
    }

    /** Whether the format is v2 and the checksum holds. */
    public boolean isIntact() {
        return bytes.get(MAGIC) == FORMAT && bytes.getInt(CRC) == checksum();
    }

    ByteBuffer header() {
        return bytes().limit(HEADER_BYTES);
    }

    int attributes() {
        return bytes.getShort(ATTRIBUTES) & 0xffff;
    }

    long baseTimestamp() {
        return bytes.getLong(BASE_TIMESTAMP);
    }

    void setMaxTimestamp(long timestamp) {
        bytes.putLong(MAX_TIMESTAMP, timestamp);
        redoChecksum();
    }

    void redoChecksum() {
        bytes.putInt(CRC, checksum());
    }

    private int checksum() {
        var crc = new CRC32C();
        crc.update(bytes().position(ATTRIBUTES));
        return (int) crc.getValue();
    }
}
