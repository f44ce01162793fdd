package dev.millrace.storage.cleaner;

import dev.millrace.runtime.Clock;
import java.io.IOException;

/** What the current step may still do, and what it has done. The worker has it during a step, and the loop after. */
final class Effort {
    /** Bytes alone do not bound a step, since a small batch may hold a great deal. */
    private static final long MAX_STEP_NANOS = 20_000_000;

    private final Clock clock;
    private long allowedBytes;
    private long roomBytes;
    private long begunNanos;
    private long readBytes;
    private long writtenBytes;

    Effort(Clock clock) {
        this.clock = clock;
    }

    /** The failure of a pass that would fill the disk. */
    static IOException noRoomFor(String what) {
        return new IOException("the disk has no room for " + what);
    }

    void begin(long allowedBytes, long roomBytes) {
        this.allowedBytes = allowedBytes;
        this.roomBytes = roomBytes;
        begunNanos = clock.nanos();
        readBytes = 0;
        writtenBytes = 0;
    }

    boolean isSpent() {
        return bytes() >= allowedBytes || (bytes() > 0 && clock.nanos() - begunNanos > MAX_STEP_NANOS);
    }

    void onRead(int bytes) {
        readBytes += bytes;
    }

    void onWritten(int bytes) {
        writtenBytes += bytes;
    }

    /** Unlike a new segment, a scratch file has no room held for it. */
    void beforeScratchWrite(int bytes) throws IOException {
        if (bytes > roomBytes - writtenBytes) {
            throw noRoomFor("the keys that do not fit in log.cleaner.dedupe.buffer.size");
        }
        onWritten(bytes);
    }

    long readBytes() {
        return readBytes;
    }

    long writtenBytes() {
        return writtenBytes;
    }

    long bytes() {
        return readBytes + writtenBytes;
    }
}
