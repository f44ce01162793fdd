package dev.millrace.records;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** A view of one v2 record batch. It does not own its bytes, and trusts them: see {@link #isIntact}. */
public final class Batch {
    /** The base offset and the length: what it takes to find the next batch. */
    public static final int PREFIX_BYTES = 12;

    public static final int HEADER_BYTES = 61;
    public static final long NO_PRODUCER = -1;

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

    private final ByteBuffer bytes;

    private Batch(ByteBuffer bytes) {
        this.bytes = bytes;
    }

    /** The batch that starts at this position, which the caller knows to lie whole in the buffer. */
    public static Batch at(ByteBuffer buffer, int position) {
        return new Batch(buffer.slice(position, sizeAt(buffer, position)));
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

    /** Whether the format is v2 and the checksum holds. */
    public boolean isIntact() {
        return bytes.get(MAGIC) == FORMAT && bytes.getInt(CRC) == checksum();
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
