package dev.millrace.storage;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.storage.JournalMark;
import dev.millrace.records.Batch;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.SteadyClock;
import dev.millrace.runtime.Timer;
import dev.millrace.runtime.Worker;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the changes of all logs into frames, and writes each frame while the next one fills.
 *
 * <p>A frame becomes durable in one of two ways: it is written here, or a checkpoint covers it first. The second is what
 * happens to frames that find the journal full, or that are too large for it.
 *
 * <p>When writes pause, an empty frame follows the last one. This seal shows recovery that the frame before it was
 * synced, so that damage to that frame is not taken for a torn write.
 */
final class Journal {
    /** What the journal tells its store. */
    interface Listener {
        /** There is something to {@link Journal#flush}, at the end of the loop's turn. */
        void onChanged();

        /** A frame with changes has been written, which took this long. */
        void onWritten(int bytes, long nanos);

        /** {@link Journal#durableSequence} has grown, or a checkpoint has committed. */
        void onDurable();

        /** A write has failed, and none will succeed any more. */
        void onFailed(IOException cause);
    }

    /** Long enough that a steady stream of writes never waits behind a seal. */
    private static final long QUIET_MS = 25;

    private final Loop loop;
    private final SteadyClock clock;
    private final Worker worker;
    private final JournalFile file;
    private final SlabCache cache;
    private final Listener listener;
    private final long generation;
    private final int sizeBytes;
    private final AlignedMemory sealBlock = AlignedMemory.allocate(Disk.BLOCK_BYTES);

    /** Where entries are being added, if any have been since the last frame was finished. */
    private @Nullable Slab openSlab;

    private int openIndex;
    private final Deque<Frame> unwritten = new ArrayDeque<>();
    private int writesInFlight;
    private long finishedSequence;
    private long durableSequence;
    private long uncutBytes;
    private long finishedWrites;
    private @Nullable Timer sealTimer;
    private boolean sealing = true;

    /** The frames that recovery needs lie from tail to head. Both grow lap after lap. */
    private long head;

    private long tail;

    /** Nothing may be written until the next checkpoint commits: recovery would not find its way to it. */
    private boolean awaitingCheckpoint = true;

    Journal(Loop loop, JournalFile file, long generation, int sizeBytes, SlabCache cache, Listener listener) {
        this.loop = loop;
        this.clock = new SteadyClock(loop);
        this.worker = loop.newWorker("journal");
        this.file = file;
        this.generation = generation;
        this.sizeBytes = sizeBytes;
        this.cache = cache;
        this.listener = listener;
    }

    /** Makes the one copy of the batch, and adds that to the log's cached batches. */
    void append(byte type, PartitionId log, Batch batch, CachedTail cached) {
        Slab slab = beginEntry(type, log, batch.sizeBytes());
        copy(batch, slab, slab.take(batch.sizeBytes()), cached);
    }

    /** As {@link #append}, but into no frame: only a checkpoint can make the batch durable. */
    void bypass(Batch batch, CachedTail cached) {
        Slab slab = cache.slabWithRoom(Sizes.wholeBlocks(batch.sizeBytes()));
        if (slab != openSlab) {
            finishFrame(); // Only the newest slab may grow.
        }
        copy(batch, slab, slab.takeFromBack(batch.sizeBytes()), cached);
        listener.onChanged();
    }

    /** Adds an entry whose body is an offset. */
    void note(byte type, PartitionId log, long offset) {
        note(type, log, ByteBuffer.allocate(Long.BYTES).putLong(0, offset));
    }

    void note(byte type, PartitionId log, ByteBuffer body) {
        Slab slab = beginEntry(type, log, body.limit());
        slab.memory().bytes().put(slab.take(body.limit()), body, 0, body.limit());
    }

    void delete(PartitionId log) {
        beginEntry(FrameFormat.DELETE, log, 0);
    }

    /** The frame that holds the latest change. */
    long lastSequence() {
        return openSlab == null ? finishedSequence : finishedSequence + 1;
    }

    long durableSequence() {
        return durableSequence;
    }

    /** The size of the batches appended since the last {@link #cut}. */
    long uncutBytes() {
        return uncutBytes;
    }

    boolean isWriting() {
        return writesInFlight > 0;
    }

    long finishedWrites() {
        return finishedWrites;
    }

    boolean isHalfFull() {
        return head - tail >= sizeBytes / 2;
    }

    /** Whether frames are waiting that only a checkpoint can help. */
    boolean isFull() {
        return awaitingCheckpoint || (!unwritten.isEmpty() && !fits(unwritten.getFirst()));
    }

    /** Writes what has gathered, unless a write is under way: the end of that one asks again. */
    void flush() {
        if (writesInFlight == 0 && !isFull()) {
            finishFrame();
            writeWhatFits();
        }
    }

    /** Draws the line for a checkpoint, which must cover every change so far. Frames that do not fit are left to it. */
    JournalMark cut() {
        uncutBytes = 0;
        finishFrame();
        writeWhatFits();
        while (!unwritten.isEmpty()) {
            unwritten.removeFirst().memory().release();
            awaitingCheckpoint = true;
        }
        return JournalMark.newBuilder()
                .setGeneration(generation)
                .setSequence(finishedSequence + 1)
                .setPosition(head)
                .setJournalBytes(sizeBytes)
                .build();
    }

    /** The checkpoint of the last {@link #cut} has committed. */
    void onCheckpointed(JournalMark mark) {
        tail = mark.getPosition();
        awaitingCheckpoint = false;
        advanceTo(mark.getSequence() - 1);
    }

    /** All changes so far were replayed from frames of an earlier run, which are durable and stay until a checkpoint. */
    void onReplayKept() {
        advanceTo(finishedSequence);
    }

    /** From now on it writes only when it is told to. */
    void stopSealing() {
        sealing = false;
    }

    /** Each write is synced, so a failure to close loses nothing. */
    void close(Runnable onClosed) {
        Jobs.attempt(worker, file::close, onClosed);
    }

    private void copy(Batch batch, Slab slab, int index, CachedTail cached) {
        slab.memory().bytes().put(index, batch.bytes(), 0, batch.sizeBytes());
        cached.add(batch, slab, index, batch.maxTimestamp() < 0 ? clock.latestMs() : Segment.NO_TIMESTAMP);
        uncutBytes += batch.sizeBytes();
    }

    /** Returns the slab in which the entry's body comes next. */
    private Slab beginEntry(byte type, PartitionId log, int bodyBytes) {
        int entryBytes = FrameFormat.ENTRY_HEADER_BYTES + bodyBytes;
        Slab slab = openSlab;
        if (slab == null || slab.freeBytes() < entryBytes) {
            finishFrame();
            slab = cache.slabWithRoom(FrameFormat.HEADER_BYTES + entryBytes);
            openSlab = slab;
            openIndex = slab.take(FrameFormat.HEADER_BYTES);
            listener.onChanged();
        }
        int index = slab.take(FrameFormat.ENTRY_HEADER_BYTES);
        FrameFormat.putEntryHeader(slab.memory().bytes(), index, type, log, bodyBytes);
        return slab;
    }

    private void finishFrame() {
        Slab slab = openSlab;
        if (slab != null) {
            slab.memory().retain();
            unwritten.add(new Frame(++finishedSequence, slab.memory(), openIndex, slab.usedBytes() - openIndex));
            slab.padToBlock();
            openSlab = null;
        }
    }

    private void writeWhatFits() {
        while (!unwritten.isEmpty() && !isFull()) {
            Frame frame = unwritten.removeFirst();
            long position = positionFor(frame);
            head = position + frame.paddedBytes();
            writesInFlight++;
            worker.submit(
                    () -> timedWrite(frame, position % sizeBytes),
                    nanos -> onWritten(frame, nanos),
                    listener::onFailed);
        }
    }

    /** A frame is never split: if it would pass the end of the file, it starts the next lap. */
    private long positionFor(Frame frame) {
        long restOfLap = sizeBytes - head % sizeBytes;
        return frame.paddedBytes() <= restOfLap ? head : head + restOfLap;
    }

    private boolean fits(Frame frame) {
        return frame.paddedBytes() <= FrameFormat.MAX_FRAME_BYTES
                && positionFor(frame) + frame.paddedBytes() - tail <= sizeBytes;
    }

    /** On the worker. */
    private long timedWrite(Frame frame, long position) throws IOException {
        long startNanos = loop.nanos();
        file.write(frame, generation, position);
        return loop.nanos() - startNanos;
    }

    private void onWritten(Frame frame, long nanos) {
        writesInFlight--;
        finishedWrites++;
        frame.memory().release();
        advanceTo(frame.sequence());
        if (frame.lengthBytes() > FrameFormat.HEADER_BYTES) {
            listener.onWritten(frame.paddedBytes(), nanos);
            sealWhenQuiet();
        }
    }

    private void sealWhenQuiet() {
        if (sealTimer != null) {
            return;
        }
        long sequence = lastSequence();
        sealTimer = loop.schedule(QUIET_MS, () -> {
            sealTimer = null;
            if (!sealing || lastSequence() > durableSequence) {
                return; // The write that is to come asks again.
            }
            if (lastSequence() == sequence) {
                seal();
            } else {
                sealWhenQuiet();
            }
        });
    }

    /** Not if a checkpoint has covered the last frame, or must do so before anything more fits. */
    private void seal() {
        if (!awaitingCheckpoint && head > tail && head - tail < sizeBytes) {
            sealBlock.retain();
            unwritten.add(new Frame(++finishedSequence, sealBlock, 0, FrameFormat.HEADER_BYTES));
            writeWhatFits();
        }
    }

    private void advanceTo(long sequence) {
        durableSequence = Math.max(durableSequence, sequence);
        if (lastSequence() > durableSequence) {
            listener.onChanged();
        }
        listener.onDurable();
    }
}
