package dev.millrace.raft;

import dev.millrace.proto.raft.LogFrame;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The file of frames, one for each sync. A frame starts on a block of its own, so no write touches synced data, and it
 * lands on zeros that were written ahead, so its sync changes no metadata and needs no free space.
 *
 * <p>After each sync an empty frame, the seal, is written where the next one will go. Any header is thus proof that all
 * before it was synced, which tells damage from a torn tail.
 */
final class LogFile implements Closeable {
    private static final int MAGIC = 0x4D52_524C; // MRRL
    private static final int VERSION = 1;
    private static final int BLOCK_BYTES = Disk.BLOCK_BYTES;
    /** Magic, version and salt. Their checksum follows. */
    private static final int FILE_HEADER_BYTES = 16;
    /** The payload's length, its checksum, and a checksum of those two with the salt and the position. */
    private static final int FRAME_HEADER_BYTES = 12;

    private record FrameHeader(int payloadBytes, int payloadChecksum) {}

    private final Disk disk;
    private final Path path;
    private final DiskFile file;
    private final int reserveBytes;
    /** Random, so that no entry's content can pass for a header. */
    private final long salt;

    private long endPosition = BLOCK_BYTES;
    private long size;

    private LogFile(Disk disk, Path path, DiskFile file, int reserveBytes, long salt) throws IOException {
        this.disk = disk;
        this.path = path;
        this.file = file;
        this.reserveBytes = reserveBytes;
        this.salt = salt;
        this.size = file.size();
    }

    /** Writes and syncs a new file of one frame. */
    static void create(Disk disk, Path path, int reserveBytes, long salt, LogFrame first) throws IOException {
        try (DiskFile file = disk.open(path, Disk.Mode.WRITE)) {
            ByteBuffer header = ByteBuffer.allocate(BLOCK_BYTES)
                    .putInt(MAGIC)
                    .putInt(VERSION)
                    .putLong(salt);
            header.putInt(Checksums.of(header.slice(0, FILE_HEADER_BYTES)));
            file.write(header.clear(), 0);
            new LogFile(disk, path, file, reserveBytes, salt).append(first);
        }
    }

    /** Gives each frame in order, cuts a torn tail, and syncs. Throws if anything that was synced is damaged. */
    static LogFile open(Disk disk, Path path, int reserveBytes, Consumer<LogFrame> frames) throws IOException {
        DiskFile file = disk.open(path, Disk.Mode.WRITE);
        try {
            LogFile log = new LogFile(disk, path, file, reserveBytes, readSalt(file, path));
            log.recover(frames);
            return log;
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    /** Durable on return. */
    void append(LogFrame frame) throws IOException {
        byte[] payload = frame.toByteArray();
        long nextPosition = endPosition + paddedBytes(payload.length);
        file.write(encode(payload, paddedBytes(payload.length)), endPosition);
        size = Math.max(size, nextPosition);
        reserveAfter(nextPosition);
        file.sync();
        endPosition = nextPosition;
        seal();
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    /** Tops the reserve up when half is used. On a full disk it is used up instead: that is what it is for. */
    private void reserveAfter(long position) throws IOException {
        if (size - position < reserveBytes / 2 && disk.usableBytes(path.resolveSibling("")) >= 2L * reserveBytes) {
            file.write(ByteBuffer.allocate(reserveBytes), size);
            size += reserveBytes;
        }
    }

    private void seal() throws IOException {
        file.write(encode(new byte[0], FRAME_HEADER_BYTES), endPosition);
    }

    private ByteBuffer encode(byte[] payload, int bytes) {
        FrameHeader header = new FrameHeader(payload.length, Checksums.of(ByteBuffer.wrap(payload)));
        return ByteBuffer.allocate(bytes)
                .putInt(header.payloadBytes())
                .putInt(header.payloadChecksum())
                .putInt(checksum(header, endPosition))
                .put(payload)
                .clear();
    }

    private static long readSalt(DiskFile file, Path path) throws IOException {
        ByteBuffer header = ByteBuffer.allocate(FILE_HEADER_BYTES + Integer.BYTES);
        file.read(header, 0);
        if (header.getInt(FILE_HEADER_BYTES) != Checksums.of(header.slice(0, FILE_HEADER_BYTES))
                || header.rewind().getInt() != MAGIC) {
            throw damaged(path, 0);
        }
        int version = header.getInt();
        if (version != VERSION) {
            throw new IOException(path + " has format version " + version + ", and this release reads " + VERSION
                    + ". Run the release that wrote it.");
        }
        return header.getLong();
    }

    private void recover(Consumer<LogFrame> frames) throws IOException {
        for (byte[] payload = readPayload(); payload.length > 0; payload = readPayload()) {
            frames.accept(LogFrame.parseFrom(payload));
            endPosition += paddedBytes(payload.length);
        }
        // The first frame was synced before the file got its name.
        if (endPosition == BLOCK_BYTES || hasHeaderAfter(endPosition)) {
            throw damaged(path, endPosition);
        }
        file.sync();
        seal();
    }

    /** The frame at the end position; empty unless it is there and whole. */
    private byte[] readPayload() throws IOException {
        FrameHeader header = readHeader(endPosition);
        if (header == null || header.payloadBytes() < 0 || header.payloadBytes() > size - endPosition) {
            return new byte[0];
        }
        ByteBuffer payload = ByteBuffer.allocate(header.payloadBytes());
        file.read(payload, endPosition + FRAME_HEADER_BYTES);
        return Checksums.of(payload.clear()) == header.payloadChecksum() ? payload.array() : new byte[0];
    }

    private boolean hasHeaderAfter(long position) throws IOException {
        for (long block = position + BLOCK_BYTES; block < size; block += BLOCK_BYTES) {
            if (readHeader(block) != null) {
                return true;
            }
        }
        return false;
    }

    private @Nullable FrameHeader readHeader(long position) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(FRAME_HEADER_BYTES);
        file.read(bytes, position);
        FrameHeader header = new FrameHeader(bytes.rewind().getInt(), bytes.getInt());
        return bytes.getInt() == checksum(header, position) ? header : null;
    }

    private int checksum(FrameHeader header, long position) {
        return Checksums.of(ByteBuffer.allocate(3 * Long.BYTES)
                .putLong(salt)
                .putLong(position)
                .putInt(header.payloadBytes())
                .putInt(header.payloadChecksum())
                .flip());
    }

    private static int paddedBytes(int payloadBytes) {
        return (FRAME_HEADER_BYTES + payloadBytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
    }

    private static IOException damaged(Path path, long position) {
        return new IOException(path + " is damaged at byte " + position + ", in data that had been synced. If the other"
                + " voters are well, start this node on an empty data folder, and it copies the log from them.");
    }
}
