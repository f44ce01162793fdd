package dev.millrace.storage.cleaner;

import dev.millrace.runtime.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Entries sorted into buckets, in one scratch file. A bucket is a chain of chunks, each of which names the one before
 * it, so that its size costs no memory. Entries come back in no particular order.
 */
@SuppressWarnings("ByteBufferBackingArray") // Each chunk has a whole array of its own.
final class Spill implements Closeable {
    /** Where a chunk lies. It carries the checksum, so that a write that was lost or misplaced is noticed too. */
    private record Link(long position, int bytes, int checksum) {
        static final int BYTES = Long.BYTES + 2 * Integer.BYTES;
        static final Link NONE = new Link(0, 0, 0);
    }

    private static final class Bucket {
        @Nullable
        ByteBuffer filling;

        Link last = Link.NONE;
        long bytes;
    }

    private final Scratch scratch;
    private final Effort effort;
    private final Path path;
    private final int chunkBytes;
    private final Bucket[] buckets;
    private @Nullable DiskFile file;
    private long length;

    Spill(Scratch scratch, Effort effort, int bucketCount, int chunkBytes) {
        this.scratch = scratch;
        this.effort = effort;
        this.path = scratch.newName();
        this.chunkBytes = chunkBytes;
        this.buckets = new Bucket[bucketCount];
        Arrays.setAll(buckets, i -> new Bucket());
    }

    int bucketCount() {
        return buckets.length;
    }

    long bytesIn(int bucket) {
        return buckets[bucket].bytes;
    }

    /** Where the caller is to put an entry of this size. */
    ByteBuffer roomIn(int index, int bytes) throws IOException {
        Bucket bucket = buckets[index];
        ByteBuffer chunk = bucket.filling;
        if (chunk == null) {
            chunk = ByteBuffer.allocate(chunkBytes).position(Link.BYTES);
            bucket.filling = chunk;
        } else if (chunk.remaining() < bytes) {
            write(bucket, chunk);
        }
        bucket.bytes += bytes;
        return chunk;
    }

    /** Writes what has gathered, and frees its memory. Reading comes after this. */
    void flush() throws IOException {
        for (Bucket bucket : buckets) {
            if (bucket.filling != null) {
                write(bucket, bucket.filling);
                bucket.filling = null;
            }
        }
    }

    Reader read(int bucket) {
        return new Reader(buckets[bucket].last);
    }

    @Override
    public void close() throws IOException {
        try {
            if (file != null) {
                file.close();
            }
        } finally {
            scratch.delete(path);
        }
    }

    private DiskFile file() throws IOException {
        if (file == null) {
            file = scratch.create(path);
        }
        return file;
    }

    private void write(Bucket bucket, ByteBuffer chunk) throws IOException {
        int bytes = chunk.position();
        chunk.rewind()
                .putLong(bucket.last.position())
                .putInt(bucket.last.bytes())
                .putInt(bucket.last.checksum());
        ByteBuffer blocks = scratch.blocksFor(bytes).put(0, chunk.array(), 0, bytes);
        effort.beforeScratchWrite(blocks.limit());
        file().write(blocks, length);
        bucket.last = new Link(length, bytes, checksum(chunk.array(), bytes));
        length += blocks.limit();
    }

    private static int checksum(byte[] chunk, int bytes) {
        var crc = new CRC32C();
        crc.update(chunk, 0, bytes);
        return (int) crc.getValue();
    }

    /** One bucket's chunks. */
    final class Reader {
        private final ByteBuffer chunk = ByteBuffer.allocate(chunkBytes);
        private Link next;

        private Reader(Link last) {
            this.next = last;
        }

        boolean hasNext() {
            return next.bytes() > 0;
        }

        /** Whole entries, from the position to the limit. They are good until the next call. */
        ByteBuffer next() throws IOException {
            ByteBuffer blocks = scratch.blocksFor(next.bytes());
            int readBytes = file().read(blocks, next.position());
            effort.onRead(blocks.limit());
            blocks.get(0, chunk.array(), 0, next.bytes());
            if (readBytes < next.bytes() || checksum(chunk.array(), next.bytes()) != next.checksum()) {
                throw new IOException("the scratch file " + path + " is damaged at position " + next.position());
            }
            chunk.clear().limit(next.bytes());
            next = new Link(chunk.getLong(), chunk.getInt(), chunk.getInt());
            return chunk;
        }
    }
}
