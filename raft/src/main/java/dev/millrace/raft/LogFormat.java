package dev.millrace.raft;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.millrace.proto.raft.LogFrame;
import dev.millrace.runtime.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * The bytes of one generation of the log: a header, frames, and a seal, which is an empty frame. Each starts on a block
 * of its own, so that writing one cannot tear another.
 *
 * @param generation rises each time the log is rewritten
 * @param salt random, so that neither an entry's content nor what an earlier rewrite left can pass for a frame
 */
record LogFormat(long generation, long salt) {
    static final int HEADER_BYTES = Disk.BLOCK_BYTES;
    static final int SEAL_BYTES = Disk.BLOCK_BYTES;

    static final int MAGIC = 0x4D52_524C; // MRRL
    private static final int VERSION = 1;
    /** Magic, version, generation and salt. Their checksum follows. */
    private static final int HEADER_FIELD_BYTES = 24;
    /** The payload's length, and a checksum of the salt, the position, that length and the payload. */
    private static final int FRAME_HEADER_BYTES = 8;

    /** Empty if the file's header is damaged. */
    static Optional<LogFormat> of(byte[] file) throws IOException {
        ByteBuffer in = ByteBuffer.wrap(file);
        if (file.length < HEADER_BYTES
                || in.getInt(HEADER_FIELD_BYTES) != Checksums.of(in.slice(0, HEADER_FIELD_BYTES))
                || in.getInt() != MAGIC) {
            return Optional.empty();
        }
        int version = in.getInt();
        if (version != VERSION) {
            throw new IOException("The metadata log has format version " + version + ", and this release reads "
                    + VERSION + ". Run the release that wrote it.");
        }
        return Optional.of(new LogFormat(in.getLong(), in.getLong()));
    }

    static int frameBytes(int payloadBytes) {
        return Math.toIntExact(MirroredFile.wholeBlocks(FRAME_HEADER_BYTES + payloadBytes));
    }

    ByteString header() {
        ByteBuffer out = ByteBuffer.allocate(HEADER_BYTES);
        out.putInt(MAGIC).putInt(VERSION).putLong(generation).putLong(salt);
        out.putInt(Checksums.of(out.slice(0, HEADER_FIELD_BYTES)));
        return UnsafeByteOperations.unsafeWrap(out.array());
    }

    /** The frame, and the seal after it. */
    ByteString sealed(LogFrame frame, int position) {
        ByteString bytes = frame(ByteBuffer.wrap(frame.toByteArray()), position);
        return bytes.concat(seal(position + bytes.size()));
    }

    ByteString seal(int position) {
        return frame(ByteBuffer.allocate(0), position);
    }

    ByteString frame(ByteBuffer payload, int position) {
        ByteBuffer out = ByteBuffer.allocate(frameBytes(payload.remaining()));
        out.putInt(payload.remaining()).putInt(checksum(payload, position)).put(payload.duplicate());
        return UnsafeByteOperations.unsafeWrap(out.array());
    }

    /** What the frame at that position holds, if there is a whole one. A seal holds no bytes. */
    Optional<ByteBuffer> payloadAt(byte[] file, int position) {
        ByteBuffer in = ByteBuffer.wrap(file);
        int roomBytes = file.length - position - FRAME_HEADER_BYTES;
        int payloadBytes = roomBytes < 0 ? -1 : in.getInt(position);
        if (payloadBytes < 0 || payloadBytes > roomBytes) {
            return Optional.empty();
        }
        ByteBuffer payload = in.slice(position + FRAME_HEADER_BYTES, payloadBytes);
        boolean whole = in.getInt(position + Integer.BYTES) == checksum(payload, position);
        return whole ? Optional.of(payload) : Optional.empty();
    }

    private int checksum(ByteBuffer payload, int position) {
        ByteBuffer place = ByteBuffer.allocate(Long.BYTES + 2 * Integer.BYTES);
        place.putLong(salt).putInt(position).putInt(payload.remaining());
        return Checksums.of(place.flip(), payload.duplicate());
    }
}
