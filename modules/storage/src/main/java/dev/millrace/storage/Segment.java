package dev.millrace.storage;

import dev.millrace.proto.storage.SavedSegment;
import dev.millrace.records.Batch;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A file of batches, as far as a log counts on it. Bytes that a checkpoint has committed never change: a truncation
 * seals the segment, and the log goes on in a new file.
 *
 * @param checkpoint the one that began the file, which keeps its name apart from a truncated file's with the same base
 * @param lengthBytes after a truncation that damage kept from finding its position, only a bound
 * @param maxTimestampMs no record is stamped later; after a truncation it is only a bound
 */
record Segment(
        Path folder,
        long baseOffset,
        long checkpoint,
        long endOffset,
        long lengthBytes,
        long maxTimestampMs,
        int largestBatchBytes,
        int indexIntervalBytes,
        boolean sealed) {

    static final long NO_TIMESTAMP = Long.MIN_VALUE;
    static final Pattern FILE_NAME = Pattern.compile("\\d{20}-\\d+\\.(log|index)");

    private static final int OFFSET_DIGITS = 20;

    static Segment empty(Path folder, long baseOffset, long checkpoint, int indexIntervalBytes) {
        return new Segment(folder, baseOffset, checkpoint, baseOffset, 0, NO_TIMESTAMP, 0, indexIntervalBytes, false);
    }

    static Segment of(Path folder, SavedSegment saved) {
        return new Segment(
                folder,
                saved.getBaseOffset(),
                saved.getCheckpoint(),
                saved.getEndOffset(),
                saved.getLengthBytes(),
                saved.getMaxTimestampMs(),
                saved.getLargestBatchBytes(),
                saved.getIndexIntervalBytes(),
                saved.getSealed());
    }

    SavedSegment toProto() {
        return SavedSegment.newBuilder()
                .setBaseOffset(baseOffset)
                .setCheckpoint(checkpoint)
                .setEndOffset(endOffset)
                .setLengthBytes(lengthBytes)
                .setMaxTimestampMs(maxTimestampMs)
                .setLargestBatchBytes(largestBatchBytes)
                .setIndexIntervalBytes(indexIntervalBytes)
                .setSealed(sealed)
                .build();
    }

    Path file() {
        return folder.resolve(stem() + ".log");
    }

    Path indexFile() {
        return folder.resolve(stem() + ".index");
    }

    /** Among one log's segments, at whatever lengths. */
    boolean isSameFileAs(Segment other) {
        return baseOffset == other.baseOffset && checkpoint == other.checkpoint;
    }

    /** Whether one of its batches could have this size and position. */
    boolean hasRoomFor(int batchBytes, long position) {
        return batchBytes >= Batch.HEADER_BYTES && batchBytes <= Math.min(largestBatchBytes, lengthBytes - position);
    }

    /** Why this is not its batch with that base offset, if it is not. */
    @Nullable
    String objectionTo(Batch batch, long offset, LeaderEpochs leaderEpochs) {
        if (!batch.isIntact()) {
            return "fails its checksum";
        }
        // The checksum covers neither of these.
        if (batch.baseOffset() != offset || batch.leaderEpoch() != leaderEpochs.at(offset)) {
            return "claims offset " + batch.baseOffset() + " and leader epoch " + batch.leaderEpoch();
        }
        return batch.endOffset() > endOffset ? "reaches past the segment's end, " + endOffset : null;
    }

    Segment plus(List<CachedBatch> batches) {
        long end = endOffset;
        long length = lengthBytes;
        long latest = maxTimestampMs;
        int largest = largestBatchBytes;
        for (CachedBatch batch : batches) {
            end = batch.endOffset();
            length += batch.length();
            latest = Math.max(latest, batch.maxTimestampMs());
            largest = Math.max(largest, batch.length());
        }
        return new Segment(folder, baseOffset, checkpoint, end, length, latest, largest, indexIntervalBytes, sealed);
    }

    /** The part before the batch with this base offset and position. */
    Segment before(long offset, long position) {
        return new Segment(
                folder,
                baseOffset,
                checkpoint,
                offset,
                position,
                maxTimestampMs,
                largestBatchBytes,
                indexIntervalBytes,
                true);
    }

    Segment sealedUp() {
        return before(endOffset, lengthBytes);
    }

    private String stem() {
        String digits = Long.toString(baseOffset);
        return "0".repeat(OFFSET_DIGITS - digits.length()) + digits + "-" + checkpoint;
    }
}
