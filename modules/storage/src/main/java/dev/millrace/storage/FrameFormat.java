package dev.millrace.storage;

import com.google.protobuf.ByteString;
import dev.millrace.proto.PartitionId;
import dev.millrace.records.Batch;
import dev.millrace.runtime.Disk;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.zip.CRC32C;

/**
 * The bytes of a journal frame: a header, entries, and zeros up to a whole block. A frame counts only if it carries the
 * run's generation, which is random and never leaves the node, so neither an earlier run's frame nor a record that
 * imitates one can pass; and only if it has the next sequence number, which rules out earlier laps.
 */
final class FrameFormat {
    static final int HEADER_BYTES = 36;
    static final int ENTRY_HEADER_BYTES = 25;

    /** No larger frame is written, so that recovery knows how far past a lost header the next one may lie. */
    static final int MAX_FRAME_BYTES = 16 << 20;

    static final byte APPEND = 1;
    static final byte TRUNCATE = 2;
    static final byte DELETE = 3;

    /** An append behind batches that bypassed the journal, and whose checkpoint had yet to commit. */
    static final byte APPEND_AFTER_BYPASS = 4;

    static final byte DELETE_BEFORE = 5;
    static final byte RESTART = 6;
    static final byte REMOVAL_BOUND = 7;

    private static final int MAGIC = 0x4D524A46; // "MRJF"
    private static final int VERSION = 1;

    private static final int VERSION_AT = 4;
    private static final int GENERATION_AT = 8;
    private static final int SEQUENCE_AT = 16;
    private static final int LENGTH_AT = 24;
    private static final int ENTRIES_CRC_AT = 28;
    private static final int HEADER_CRC_AT = 32;

    private static final int TOPIC_HIGH_AT = 1;
    private static final int TOPIC_LOW_AT = 9;
    private static final int PARTITION_AT = 17;
    private static final int BODY_LENGTH_AT = 21;

    /** A batch up to and including its own checksum, which covers the rest: no byte is checksummed twice. */
    private static final int BATCH_LEAD_BYTES = 21;

    private static final int ORIGIN_LEAD_BYTES = Long.BYTES + Integer.BYTES;
    private static final byte[] ZEROS = new byte[Disk.BLOCK_BYTES];

    /** {@code lengthBytes} counts the header and the entries, but not the padding. */
    record Header(int version, long sequence, int lengthBytes, int entriesChecksum) {
        boolean isReadable() {
            return version == VERSION;
        }
    }

    /** The body is a batch, an offset, a log's origin, or empty. Only a batch can be other than intact. */
    record Entry(byte type, PartitionId log, ByteBuffer body, boolean isIntact) {}

    private FrameFormat() {}

    static void putEntryHeader(ByteBuffer bytes, int index, byte type, PartitionId log, int bodyBytes) {
        bytes.put(index, type)
                .putLong(index + TOPIC_HIGH_AT, log.topicId().getMostSignificantBits())
                .putLong(index + TOPIC_LOW_AT, log.topicId().getLeastSignificantBits())
                .putInt(index + PARTITION_AT, log.index())
                .putInt(index + BODY_LENGTH_AT, bodyBytes);
    }

    static ByteBuffer bodyOf(LogOrigin origin) {
        return ByteBuffer.allocate(ORIGIN_LEAD_BYTES + origin.producers().size())
                .putLong(origin.start())
                .putInt(origin.leaderEpoch())
                .put(origin.producers().asReadOnlyByteBuffer())
                .flip();
    }

    static LogOrigin originIn(ByteBuffer body) {
        ByteBuffer producers = body.slice(ORIGIN_LEAD_BYTES, body.limit() - ORIGIN_LEAD_BYTES);
        return new LogOrigin(body.getLong(0), body.getInt(Long.BYTES), ByteString.copyFrom(producers));
    }

    /** Puts the header before, and the padding after, the entries that the frame's blocks already hold. */
    static void finish(ByteBuffer frame, long generation, long sequence, int lengthBytes) {
        frame.putInt(0, MAGIC)
                .putInt(VERSION_AT, VERSION)
                .putLong(GENERATION_AT, generation)
                .putLong(SEQUENCE_AT, sequence)
                .putInt(LENGTH_AT, lengthBytes)
                .putInt(ENTRIES_CRC_AT, checksumOfEntries(frame, lengthBytes))
                .putInt(HEADER_CRC_AT, Checksums.of(frame, 0, HEADER_CRC_AT))
                .put(lengthBytes, ZEROS, 0, frame.limit() - lengthBytes);
    }

    /**
     * The header of this generation that the bytes start with, if it is intact or one bit from it. Over so few bytes
     * the checksum tells which bit, and a header that is lost costs every log its tail.
     */
    static Optional<Header> header(ByteBuffer bytes, long generation) {
        if (bytes.limit() < HEADER_BYTES || Long.bitCount(bytes.getLong(GENERATION_AT) ^ generation) > 1) {
            return Optional.empty();
        }
        ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES).put(0, bytes, 0, HEADER_BYTES);
        for (int bit = 0; bit < HEADER_BYTES * Byte.SIZE && !isIntactHeader(header); bit++) {
            int index = bit / Byte.SIZE;
            header.put(0, bytes, 0, HEADER_BYTES).put(index, (byte) (bytes.get(index) ^ (1 << (bit % Byte.SIZE))));
        }
        if (!isIntactHeader(header) || header.getLong(GENERATION_AT) != generation) {
            return Optional.empty();
        }
        return Optional.of(new Header(
                header.getInt(VERSION_AT),
                header.getLong(SEQUENCE_AT),
                header.getInt(LENGTH_AT),
                header.getInt(ENTRIES_CRC_AT)));
    }

    /** The generation of the intact header that the bytes start with. For inspection only: records can imitate one. */
    static OptionalLong generationOf(ByteBuffer bytes) {
        return bytes.limit() >= HEADER_BYTES && isIntactHeader(bytes)
                ? OptionalLong.of(bytes.getLong(GENERATION_AT))
                : OptionalLong.empty();
    }

    /** Whether the bytes start with this frame's header, or with a flawed one that has its generation or sequence. */
    static boolean mayBeHeaderOf(ByteBuffer bytes, long generation, long sequence) {
        boolean hasGeneration = bytes.getLong(GENERATION_AT) == generation;
        boolean hasSequence = bytes.getLong(SEQUENCE_AT) == sequence;
        return isIntactHeader(bytes) ? hasGeneration && hasSequence : hasGeneration || hasSequence;
    }

    /** The entries of a frame without its padding, unless what they are is itself in doubt. */
    static Optional<List<Entry>> entries(Header header, ByteBuffer frame) {
        var entries = new ArrayList<Entry>();
        for (int index = HEADER_BYTES; index < frame.limit(); ) {
            int room = frame.limit() - index - ENTRY_HEADER_BYTES;
            int bodyBytes = room < 0 ? -1 : frame.getInt(index + BODY_LENGTH_AT);
            if (bodyBytes < 0 || bodyBytes > room) {
                return Optional.empty();
            }
            var topic = new UUID(frame.getLong(index + TOPIC_HIGH_AT), frame.getLong(index + TOPIC_LOW_AT));
            var log = new PartitionId(topic, frame.getInt(index + PARTITION_AT));
            byte type = frame.get(index);
            ByteBuffer body = frame.slice(index + ENTRY_HEADER_BYTES, bodyBytes);
            if (holdsBatch(type) && !Batch.fitsAt(body, 0)) {
                return Optional.empty();
            }
            entries.add(new Entry(
                    type, log, body, !holdsBatch(type) || Batch.at(body, 0).isIntact()));
            index += ENTRY_HEADER_BYTES + bodyBytes;
        }
        boolean intact = header.entriesChecksum() == checksumOfEntries(frame, frame.limit());
        return intact ? Optional.of(entries) : Optional.empty();
    }

    private static boolean isIntactHeader(ByteBuffer bytes) {
        return bytes.getInt(0) == MAGIC && bytes.getInt(HEADER_CRC_AT) == Checksums.of(bytes, 0, HEADER_CRC_AT);
    }

    private static int checksumOfEntries(ByteBuffer frame, int lengthBytes) {
        var crc = new CRC32C();
        ByteBuffer covered = frame.duplicate();
        for (int index = HEADER_BYTES; index < lengthBytes; ) {
            int bodyBytes = frame.getInt(index + BODY_LENGTH_AT);
            int coveredBytes = holdsBatch(frame.get(index)) ? BATCH_LEAD_BYTES : bodyBytes;
            crc.update(covered.limit(index + ENTRY_HEADER_BYTES + coveredBytes).position(index));
            index += ENTRY_HEADER_BYTES + bodyBytes;
        }
        return (int) crc.getValue();
    }

    static boolean holdsBatch(byte type) {
        return type == APPEND || type == APPEND_AFTER_BYPASS;
    }
}
