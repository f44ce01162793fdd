package dev.millrace.storage.cleaner;

import java.io.IOException;

/** What the current step of a pass may still do, and what it has done. */
final class Effort {
    /** What any visit to the disk counts for, so that a run of tiny files is paced too. */
    private static final int MIN_TRANSFER_BYTES = 4096;

    /** The disk is too full for a pass to go on. */
    static final class OutOfRoom extends IOException {
        private static final long serialVersionUID = 1;

        OutOfRoom() {
            super("the disk has no room for the pass's files. Free some, or lower the topic's segment.bytes");
        }
    }

    private long allowedBytes;
    private long roomBytes;
    private long readBytes;
    private long writtenBytes;
    private long decodedBytes;

    void begin(long allowedBytes, long roomBytes) {
        this.allowedBytes = allowedBytes;
        this.roomBytes = roomBytes;
        readBytes = 0;
        writtenBytes = 0;
        decodedBytes = 0;
    }

    boolean isSpent() {
        return Math.max(readBytes + writtenBytes, decodedBytes) >= allowedBytes;
    }

    void onOpened() {
        onRead(MIN_TRANSFER_BYTES);
    }

    void onRead(int bytes) {
        readBytes += bytes;
    }

    /** Work that the bytes read do not show, since a small batch may hold a great deal. */
    void onDecoded(int bytes) {
        decodedBytes += bytes;
    }

    void beforeWrite(int bytes) throws OutOfRoom {
        if (bytes > roomBytes - writtenBytes) {
            throw new OutOfRoom();
        }
        writtenBytes += bytes;
    }

    long readBytes() {
        return readBytes;
    }

    long writtenBytes() {
        return writtenBytes;
    }
}
