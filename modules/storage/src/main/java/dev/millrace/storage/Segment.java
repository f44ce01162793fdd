package dev.millrace.storage;

import dev.millrace.proto.storage.SavedSegment;
import dev.millrace.records.Batch;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A file of batches, as far as a log counts on it. Bytes that a checkpoint has committed never change: a truncation
 * seals the segment, and the log goes on in a new file; a rewrite makes new files too.
 *
 * @param checkpoint the number of the checkpoint or rewrite that began the file, which keeps its name apart from
 *     others' with the same base
 * @param lengthBytes after a truncation that damage kept from finding its position, only a bound
 */
record Segment(
        Path folder,
        long baseOffset,
        long checkpoint,
        long endOffset,
        long lengthBytes,
        BatchTraits traits,
        int indexIntervalBytes,
        boolean sealed) {

    static final long NO_TIMESTAMP = Long.MIN_VALUE;
    static final Pattern FILE_NAME = Pattern.compile("\\d{20}-\\d+\\.(log|index)");

    private static final int OFFSET_DIGITS = 20;

    static Segment empty(Path folder, long baseOffset, long checkpoint, int indexIntervalBytes) {
        return new Segment(folder, baseOffset, checkpoint, baseOffset, 0, BatchTraits.NONE, indexIntervalBytes, false);
    }

    static Segment of(Path folder, SavedSegment saved) {
        long latestTimeMs = saved.getMaxTimestampMs() + saved.getLatestTimeLeadMs();
        return new Segment(
                folder,
                saved.getBaseOffset(),
                saved.getCheckpoint(),
                saved.getEndOffset(),
                saved.getLengthBytes(),
                new BatchTraits(
                        saved.getMaxTimestampMs(),
                        latestTimeMs - saved.getTimeSpanMs(),
                        latestTimeMs,
                        saved.getLargestBatchBytes(),
                        saved.getCleaned()),
                saved.getIndexIntervalBytes(),
                saved.getSealed());
    }

    SavedSegment toProto() {
        return SavedSegment.newBuilder()
                .setBaseOffset(baseOffset)
                .setCheckpoint(checkpoint)
                .setEndOffset(endOffset)
                .setLengthBytes(lengthBytes)
                .setMaxTimestampMs(traits.maxTimestampMs())
                .setTimeSpanMs(traits.latestTimeMs() - traits.firstTimeMs())
                .setLatestTimeLeadMs(traits.latestTimeMs() - traits.maxTimestampMs())
                .setLargestBatchBytes(traits.largestBytes())
                .setCleaned(traits.cleaned())
                .setIndexIntervalBytes(indexIntervalBytes)
                .setSealed(sealed)
                .build();
    }

    SegmentSummary summary() {
        return new SegmentSummary(baseOffset, endOffset, lengthBytes, traits.latestTimeMs());
    }

    /** No record is stamped later; after a truncation it is only a bound. */
    long maxTimestampMs() {
        return traits.maxTimestampMs();
    }

    /** Whether its bytes may differ from other replicas', as compaction has been at its batches. */
    boolean cleaned() {
        return traits.cleaned();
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
        return batchBytes >= Batch.HEADER_BYTES
                && batchBytes <= Math.min(traits.largestBytes(), lengthBytes - position);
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

    /** With more batches, which reach to this end. */
    Segment plus(long end, long bytes, BatchTraits theirs) {
        BatchTraits all = traits.then(theirs);
        return new Segment(folder, baseOffset, checkpoint, end, lengthBytes + bytes, all, indexIntervalBytes, sealed);
    }

    /** The part before the batch with this base offset and position. */
    Segment before(long offset, long position) {
        return new Segment(folder, baseOffset, checkpoint, offset, position, traits, indexIntervalBytes, true);
    }

    Segment sealedUp() {
        return before(endOffset, lengthBytes);
    }

    private String stem() {
        String digits = Long.toString(baseOffset);
        return "0".repeat(OFFSET_DIGITS - digits.length()) + digits + "-" + checkpoint;
    }
}
