package dev.millrace.storage;

import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A damaged stretch of one segment. It shrinks from the front as it is patched, or its segment is replaced. On the loop. */
public final class Damage {
    enum FoundBy {
        READ,
        START,
        SCRUB
    }

    private static final int FIRST_COPY_BYTES = 64 << 10;
    private static final int MAX_COPY_BYTES = 4 << 20;

    final PartitionLog log;
    final FoundBy foundBy;

    /** The first bad batch. Until it is {@link #confirmed}, only what somebody stumbled on. */
    Flaw flaw;

    /** The next offset that can be found without passing the flaw. */
    long resumeOffset;

    boolean confirmed;
    boolean over;

    /** Set while no replica has a good copy. */
    @Nullable
    Failure hopeless;

    /** Readers wait for a repair only this long after the damage was found, or last shrank. */
    long awaitedUntilMs;

    final List<Runnable> readers = new ArrayList<>();
    private @Nullable Replacement replacement;
    private int copyBytes = FIRST_COPY_BYTES;

    Damage(PartitionLog log, Flaw flaw, FoundBy foundBy) {
        this.log = log;
        this.flaw = flaw;
        this.foundBy = foundBy;
    }

    public PartitionId partition() {
        return log.id();
    }

    /** The batches that would mend it. The longer it turns out to be, the more are asked for at once. */
    public CopyRange wanted() {
        long offset = wantedOffset();
        return new CopyRange(offset, log.leaderEpochAt(offset), copyBytes);
    }

    /** Whether what is wanted lies below the high watermark, as far as this replica knows. */
    public boolean isCommitted() {
        return wantedOffset() < log.highWatermark();
    }

    /** Mended, truncated away, deleted or passed by the start; or the store has closed. */
    public boolean isOver() {
        return over;
    }

    /** The offsets, the file and the evidence. */
    @Override
    public String toString() {
        String own = "offsets " + flaw.offset() + " to " + (resumeOffset - 1) + " (" + flaw.getMessage() + ")";
        return wantedOffset() < resumeOffset ? own : "offset " + wantedOffset() + ", in the same file as " + own;
    }

    /** The new file that is being written for its segment. */
    @Nullable
    Replacement replacement() {
        if (replacement != null && replacement.isOver()) {
            replaceBy(null);
        }
        return replacement;
    }

    void replaceBy(@Nullable Replacement next) {
        if (replacement != null) {
            replacement.abandon();
        }
        replacement = next;
    }

    void askForMore() {
        copyBytes = Math.min(MAX_COPY_BYTES, 2 * copyBytes);
    }

    private long wantedOffset() {
        Replacement current = replacement();
        return current != null ? current.nextOffset() : Math.max(flaw.offset(), log.start());
    }
}
