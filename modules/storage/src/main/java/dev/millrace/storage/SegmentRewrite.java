package dev.millrace.storage;

import dev.millrace.records.Batch;
import dev.millrace.runtime.BrokenInvariant;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * New files for a run of a log's segments. No manifest names them until they are {@linkplain LogCleaning#swap swapped}
 * in, so a crash only leaves strays for recovery to remove. It is made and ended on the loop, and written on a worker.
 */
final class SegmentRewrite implements Cleaning.Rewrite {
    /** Nothing is known of what the disk holds now. */
    static final class SyncFailed extends IOException {
        private static final long serialVersionUID = 1;

        SyncFailed(Path path, IOException cause) {
            super("cannot sync " + path + ": " + cause.getMessage(), cause);
        }
    }

    private record OpenFile(DiskFile file, BlockWriter writer, SegmentIndex index) {}

    private final PartitionLog log;
    private final List<Segment> inputs;
    private final LeaderEpochs leaderEpochs;
    private final StoreParts store;
    private final Disk disk;
    private final Path folder;
    private final int cutsAtStart;
    private final long number;
    private final long logStart;
    private final long endOffset;
    private final long segmentBytes;
    private final long heldBytes;

    /** It stops rather than leave the volume with less than this. */
    private final long floorBytes;

    /** Stands in for the arrival of batches without a timestamp. */
    private final long latestTimeMs;

    private final List<Segment> outputs = new ArrayList<>();
    private final AtomicLong writtenBytes = new AtomicLong();
    private @Nullable AlignedMemory staging;
    private @Nullable OpenFile open;
    private long roomCheckedUpToBytes;
    private boolean finished;

    SegmentRewrite(PartitionLog log, List<Segment> inputs, LeaderEpochs leaderEpochs, StoreParts store) {
        this.log = log;
        this.inputs = List.copyOf(inputs);
        this.leaderEpochs = leaderEpochs;
        this.store = store;
        this.disk = store.disk();
        this.folder = inputs.get(0).folder();
        this.cutsAtStart = log.cuts();
        this.number = store.changes().nextNumber();
        this.logStart = log.start();
        this.endOffset = inputs.get(inputs.size() - 1).endOffset();
        this.segmentBytes = log.policy().segmentBytes();
        this.heldBytes = store.space().hold(this, SegmentList.sizeOf(inputs));
        this.floorBytes = store.space().rewriteFloorBytes();
        this.latestTimeMs = inputs.stream()
                .mapToLong(input -> input.traits().latestTimeMs())
                .reduce(0, Math::max);
    }

    @Override
    public void append(Batch batch) throws IOException {
        if (batch.isEmpty() && batch.producerId() == Batch.NO_PRODUCER) {
            return;
        }
        long nextOffset = nextOffset(batch.baseOffset());
        if (batch.baseOffset() < nextOffset
                || batch.endOffset() > endOffset
                || batch.leaderEpoch() != leaderEpochs.at(batch.baseOffset())) {
            throw new BrokenInvariant("a rewrite of log " + log.id() + " lacks offsets " + nextOffset + " to "
                    + endOffset + ", but was given " + batch.baseOffset() + " to " + batch.endOffset()
                    + " of leader epoch " + batch.leaderEpoch());
        }
        fill(nextOffset, batch.baseOffset());
        write(batch);
    }

    @Override
    public void finish() throws IOException {
        fill(nextOffset(endOffset - 1), endOffset);
        finishFile();
        releaseStaging();
        sync(folder, () -> disk.syncFolder(folder));
        sync(folder, () -> disk.syncFolder(store.folder().logsFolder()));
        finished = true;
    }

    @Override
    public long sizeBytes() {
        return writtenBytes.get();
    }

    /** The room that is held for it, and that it has yet to use. */
    long owedBytes() {
        return Math.max(0, heldBytes - sizeBytes());
    }

    /** Whether the log has been cut since it began. */
    boolean isOutdated() {
        return log.cuts() != cutsAtStart;
    }

    List<Segment> inputs() {
        return inputs;
    }

    List<Segment> outputs() {
        if (!finished) {
            throw new BrokenInvariant("a rewrite of log " + log.id() + " was swapped in before it was finished");
        }
        return outputs.stream().map(Segment::sealedUp).toList();
    }

    /** On the loop, while no job uses it. What a stopped store leaves behind, its next start removes. */
    void discard() {
        store.space().release(this);
        releaseStaging();
        boolean deletes = !store.cleaning().isStopped();
        Jobs.attempt(
                store.checkpointWorker(),
                () -> {
                    closeFile();
                    if (deletes) {
                        store.checkpointFiles().delete(outputs);
                    }
                },
                () -> {});
    }

    /** The files begin with their inputs; or with the log's start, or a first batch that begins below it. */
    private long nextOffset(long firstWanted) {
        return outputs.isEmpty()
                ? Math.max(inputs.get(0).baseOffset(), Math.min(firstWanted, logStart))
                : last().endOffset();
    }

    private void fill(long from, long to) throws IOException {
        for (long offset = from; offset < to; offset = last().endOffset()) {
            long end = Math.min(leaderEpochs.nextStartAfter(offset), offset + Math.min(to - offset, Batch.MAX_SPAN));
            write(Batch.filler(offset, end, leaderEpochs.at(offset), Batch.NO_TIMESTAMP));
        }
    }

    private void write(Batch batch) throws IOException {
        if (open != null && rollsBefore(batch)) {
            finishFile();
        }
        checkRoomFor(batch.sizeBytes());
        OpenFile target = open != null ? open : beginFile(batch.baseOffset());
        target.index().note(SegmentIndex.Point.endOf(last()), batch.sizeBytes());
        target.writer().add(batch.bytes(), 0, batch.sizeBytes());
        BatchTraits traits = BatchTraits.of(batch, latestTimeMs).asCleaned();
        outputs.set(outputs.size() - 1, last().plus(batch.endOffset(), batch.sizeBytes(), traits));
        writtenBytes.addAndGet(batch.sizeBytes());
    }

    /** Empty batches may pass the limit, so that they get no file to themselves. */
    private boolean rollsBefore(Batch batch) {
        boolean hasRecords = last().traits().firstTimeMs() != Segment.NO_TIMESTAMP;
        return hasRecords && !batch.isEmpty() && last().lengthBytes() + batch.sizeBytes() > segmentBytes;
    }

    /** The volume is asked once for each buffer's worth. */
    private void checkRoomFor(int bytes) throws IOException {
        if (sizeBytes() + bytes > roomCheckedUpToBytes) {
            int stepBytes = Math.max(bytes, store.sizes().transferBytes());
            if (disk.usableBytes(store.folder().path()) - stepBytes < floorBytes) {
                throw new IOException("the disk is too full");
            }
            roomCheckedUpToBytes = sizeBytes() + stepBytes;
        }
    }

    private OpenFile beginFile(long baseOffset) throws IOException {
        Segment segment =
                Segment.empty(folder, baseOffset, number, store.sizes().indexIntervalBytes());
        outputs.add(segment);
        if (staging == null) {
            long expectedBytes = Math.min(store.sizes().transferBytes(), SegmentList.sizeOf(inputs));
            staging = AlignedMemory.allocate(Sizes.wholeBlocks((int) expectedBytes));
        }
        disk.createFolder(folder); // A repair may find it missing.
        DiskFile file = disk.open(segment.file(), Disk.Mode.DIRECT);
        var writer = new BlockWriter(file, staging.bytes().duplicate(), 0, new byte[0]);
        open = new OpenFile(file, writer, new SegmentIndex(disk, segment));
        return open;
    }

    private void finishFile() throws IOException {
        OpenFile target = open;
        if (target != null) {
            target.writer().finish();
            sync(last().file(), target.file()::sync);
            target.index().writeNoted();
            closeFile();
        }
    }

    private void closeFile() throws IOException {
        OpenFile target = open;
        open = null;
        if (target != null) {
            target.file().close();
        }
    }

    private void releaseStaging() {
        if (staging != null) {
            staging.release();
            staging = null;
        }
    }

    private Segment last() {
        return outputs.get(outputs.size() - 1);
    }

    private static void sync(Path path, Jobs.Action sync) throws SyncFailed {
        try {
            sync.run();
        } catch (IOException e) {
            throw new SyncFailed(path, e);
        }
    }
}
