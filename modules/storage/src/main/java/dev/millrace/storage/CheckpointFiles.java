package dev.millrace.storage;

import dev.millrace.proto.storage.CheckpointHead;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** The blocking half of checkpoints: for their worker, and for the opening of the store. */
final class CheckpointFiles implements Closeable {
    private final CheckpointDisk disk;
    private final Path folder;
    private final Manifest manifest;
    private final SegmentWriter writer;
    private final Ballast ballast;

    CheckpointFiles(CheckpointDisk disk, DataFolder folder, Manifest manifest, Sizes sizes) throws IOException {
        this.disk = disk;
        this.folder = folder.path();
        this.manifest = manifest;
        this.writer = new SegmentWriter(disk, folder.logsFolder(), sizes.transferBytes());
        this.ballast = new Ballast(disk, folder.path(), sizes);
    }

    /** Rises while work is being done. From any thread. */
    long progress() {
        return disk.finishedCalls();
    }

    /**
     * False if there is no room, even without the ballast. Nothing has then been committed.
     *
     * @throws CannotGrowException if it has to be planned anew
     */
    boolean commit(Checkpoint checkpoint) throws IOException {
        if (!tryCommit(checkpoint) && !(ballast.release() && tryCommit(checkpoint))) {
            return false;
        }
        writer.index(checkpoint.writes());
        return true;
    }

    FreeSpace.Reading measure() throws IOException {
        return new FreeSpace.Reading(disk.totalBytes(folder), disk.usableBytes(folder), ballast.missingBytes());
    }

    /** Measures, after making the ballast whole if that leaves this much free. */
    FreeSpace.Reading refillAndMeasure(long leaveBytes) throws IOException {
        FreeSpace.Reading reading = measure();
        if (reading.missingBallastBytes() == 0 || reading.spareBytes() < leaveBytes) {
            return reading;
        }
        ballast.refill();
        return measure();
    }

    void delete(List<Segment> segments) throws IOException {
        writer.delete(segments);
    }

    /**
     * Names the removals of a checkpoint that found no room in the head, and deletes their files. Those that the head
     * cannot hold wait for the next try; if the others have not been enough by then, they go unnamed.
     */
    void nameAndDelete(Removals removals, long checkpoint) throws IOException {
        CheckpointHead head = manifest.head();
        if (head.getNumber() > checkpoint) {
            return; // A later one has committed meanwhile, and deletes them.
        }
        CheckpointHead naming = removals.addTo(head);
        if (naming.equals(head)) {
            writer.delete(removals.all());
        } else {
            manifest.replaceHead(naming);
            writer.delete(removals.coveredBy(naming));
        }
    }

    /** For whoever else changes a segment's file: the next checkpoint reads its last block anew. */
    void forget(Path segmentFile) throws IOException {
        writer.closeFile(segmentFile);
    }

    void closeIdle() throws IOException {
        writer.closeIdle();
    }

    @Override
    public void close() throws IOException {
        writer.close();
    }

    private boolean tryCommit(Checkpoint checkpoint) throws IOException {
        try {
            writer.writeAndSync(checkpoint.writes());
            manifest.commit(checkpoint.head(), checkpoint.changes());
            return true;
        } catch (NoRoomException e) {
            writer.close(); // It must forget where its files ended, since the same writes will come again.
            manifest.sweep();
            return false;
        } catch (CannotGrowException e) {
            writer.close();
            throw e;
        }
    }
}
