package dev.millrace.storage.cleaner;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Finds the records whose key a later record has too, among any number of keys, in bounded memory.
 *
 * <p>It works in rounds, as a hybrid hash join does. In each, keys go into a table until that is full. Those that find
 * no room are spread by hash over the buckets of a scratch file, so that all the records of one key meet in one bucket.
 * Each bucket then gets a round of its own, with a new hash.
 */
final class KeyMap implements Closeable {
    /** Hears of each such record once, in no particular order. */
    interface Superseded {
        void accept(long number) throws IOException;
    }

    /** A scratch file with buckets that await their round. */
    private static final class Backlog {
        final Spill spill;
        int nextBucket;

        Backlog(Spill spill) {
            this.spill = spill;
        }
    }

    private static final int GATHERED_BYTES = 4096;
    private static final int RUN_ENTRIES = 128;

    private final Memory memory;
    private final Scratch scratch;
    private final Effort effort;
    private final SplittableRandom seeds;
    private final Superseded superseded;
    private final KeyEntry entry = new KeyEntry();
    private final ByteBuffer gathered = ByteBuffer.allocate(GATHERED_BYTES);
    private final long[] hashes = new long[RUN_ENTRIES];
    private final KeyTable table;
    private final Deque<Backlog> backlogs = new ArrayDeque<>();
    private long seed;
    private boolean overflowed;

    // The current round. The first has no reader, and nobody knows its size.
    private Spill.@Nullable Reader reader;
    private long roundBytes = Long.MAX_VALUE;
    private @Nullable Spill overflow;

    KeyMap(Memory memory, Scratch scratch, Effort effort, long secret, Superseded superseded) {
        this.memory = memory;
        this.scratch = scratch;
        this.effort = effort;
        this.seeds = new SplittableRandom(secret);
        this.superseded = superseded;
        this.table = new KeyTable(memory.tableBytes());
        this.seed = seeds.nextLong();
    }

    /** Numbers are distinct, and a later record has a higher one. */
    void add(ByteBuffer key, long number) throws IOException {
        byte[] made = entry.of(key, number);
        gathered.put(made, 0, KeyEntry.size(made, 0));
        if (gathered.remaining() < KeyEntry.MAX_BYTES) {
            putGathered();
        }
    }

    /** After the last {@link #add}: works on the keys that found no room, and says whether it has finished. */
    boolean settle() throws IOException {
        putGathered();
        while (!effort.isSpent()) {
            if (reader != null && reader.hasNext()) {
                putAll(reader.next());
            } else if (!beginRound()) {
                return true;
            }
        }
        return false;
    }

    boolean hasOverflowed() {
        return overflowed;
    }

    @Override
    public void close() throws IOException {
        queueOverflow();
        Closeables.closeAll(backlogs.stream().map(backlog -> backlog.spill).toList());
        backlogs.clear();
    }

    private void putGathered() throws IOException {
        putAll(gathered.flip());
        gathered.clear();
    }

    /** A run at a time, so that the processor waits for all of the run's slots at once. */
    @SuppressWarnings("ByteBufferBackingArray") // Each chunk has a whole array of its own.
    private void putAll(ByteBuffer chunk) throws IOException {
        byte[] entries = chunk.array();
        for (int at = chunk.position(); at < chunk.limit(); ) {
            int count = 0;
            for (int ahead = at;
                    ahead < chunk.limit() && count < hashes.length;
                    ahead += KeyEntry.size(entries, ahead)) {
                hashes[count++] = KeyEntry.hash(entries, ahead, seed);
            }
            table.prefetch(hashes, count);
            for (int i = 0; i < count; i++, at += KeyEntry.size(entries, at)) {
                put(entries, at, hashes[i]);
            }
        }
    }

    private void put(byte[] entries, int at, long hash) throws IOException {
        long outcome = table.put(entries, at, (int) hash);
        if (outcome == KeyTable.NO_ROOM) {
            Spill spill = overflow();
            int bucket = (int) (((hash >>> Integer.SIZE) * spill.bucketCount()) >>> Integer.SIZE);
            int size = KeyEntry.size(entries, at);
            spill.roomIn(bucket, size).put(entries, at, size);
        } else if (outcome != KeyTable.ADDED) {
            superseded.accept(outcome);
        }
    }

    /** With buckets enough for each to fit in the table, since every round has a cost of its own. */
    private Spill overflow() {
        if (overflow == null) {
            long tablefuls = Math.min(roundBytes / table.entryBytes(), memory.keyBuckets());
            int buckets = (int) Math.min(2 * tablefuls - 1, memory.keyBuckets());
            overflow = new Spill(scratch, effort, buckets, memory.chunkBytes());
            overflowed = true;
        }
        return overflow;
    }

    /** Depth first, so that few files are open. False if no bucket is left. */
    private boolean beginRound() throws IOException {
        if (overflow != null) {
            overflow.flush();
        }
        queueOverflow();
        for (Backlog backlog = backlogs.peek(); backlog != null; backlog = backlogs.peek()) {
            if (backlog.nextBucket < backlog.spill.bucketCount()) {
                reader = backlog.spill.read(backlog.nextBucket);
                roundBytes = backlog.spill.bytesIn(backlog.nextBucket++);
                seed = seeds.nextLong();
                table.clear();
                return true;
            }
            backlogs.pop().spill.close();
        }
        return false;
    }

    private void queueOverflow() {
        if (overflow != null) {
            backlogs.push(new Backlog(overflow));
            overflow = null;
        }
    }
}
