package dev.millrace.runtime;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/** An open file. Calls block, and may come from several threads at once. */
public interface DiskFile extends Closeable {
    /** Reads until the buffer is full or the file ends, and returns how many bytes that was. */
    int read(ByteBuffer into, long position) throws IOException;

    /** Writes all that remains in the buffer. */
    void write(ByteBuffer from, long position) throws IOException;

    long size() throws IOException;

    void truncate(long size) throws IOException;

    /** Makes contents and size durable. After a failure nothing is known of earlier writes: never retry. */
    void sync() throws IOException;
}
