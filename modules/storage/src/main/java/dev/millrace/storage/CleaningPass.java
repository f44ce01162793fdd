package dev.millrace.storage;

import dev.millrace.records.Batch;
import dev.millrace.runtime.BrokenInvariant;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the worker uses of it is fixed when it begins. */
final class CleaningPass implements Cleaning {
    private final PartitionLog log;
    private final CleaningProgress progress;
    private final StoreParts store;
    private final DamageTable damage;
    private final List<Segment> segments;
    private final List<SegmentSummary> summaries;
    private final LeaderEpochs leaderEpochs;
    private final Set<Long> rememberedBaseOffsets;
    private final int setbacksAtStart;
    private boolean refused;

    CleaningPass(
            PartitionLog log, List<Segment> segments, CleaningProgress progress, StoreParts store, DamageTable damage) {
        this.log = log;
        this.progress = progress;
        this.store = store;
        this.damage = damage;
        this.segments = segments;
        this.summaries = segments.stream().map(Segment::summary).toList();
        this.leaderEpochs = log.leaderEpochs();
        this.rememberedBaseOffsets = log.producers().baseOffsets();
        this.setbacksAtStart = progress.setbacks();
    }

    @Override
    public List<SegmentSummary> segments() {
        return summaries;
    }

    @Override
    public boolean isValid() {
        return !refused
                && progress.setbacks() == setbacksAtStart
                && !log.cleaning().isGone();
    }

    @Override
    public boolean isRemembered(Batch batch) {
        return batch.producerId() != Batch.NO_PRODUCER && rememberedBaseOffsets.contains(batch.baseOffset());
    }

    @Override
    public Cursor open(SegmentSummary summary, long offset) {
        SegmentScan scan = store.reads()
                .cleanerReader()
                .scan(segmentOf(summary), leaderEpochs, point -> point.offset() <= offset, Integer.MAX_VALUE);
        return new Cursor() {
            @Override
            public @Nullable Batch next() throws IOException {
                while (scan.hasNextBelow(Long.MAX_VALUE)) {
                    Batch batch = scan.next();
                    if (batch.endOffset() > offset) {
                        return batch;
                    }
                }
                return null;
            }

            @Override
            public void close() throws IOException {
                scan.close();
            }
        };
    }

    @Override
    public Rewrite rewrite(List<SegmentSummary> inputs) {
        return new SegmentRewrite(log, inputs.stream().map(this::segmentOf).toList(), leaderEpochs, store);
    }

    @Override
    public boolean swap(@Nullable Rewrite rewrite, long cleanedEnd, long tombstonesDueMs, Consumer<Boolean> callback) {
        if (!isValid()) {
            refused = true;
            if (rewrite != null) {
                abort(rewrite);
            }
        } else if (rewrite == null) {
            log.cleaning().onCleaned();
        } else {
            refused = !log.cleaning().swap((SegmentRewrite) rewrite);
        }
        if (refused) {
            store.loop().execute(() -> callback.accept(false));
            return false;
        }
        progress.advance(Math.min(cleanedEnd, log.end()), tombstonesDueMs);
        store.changes().afterCommit(() -> callback.accept(true));
        return true;
    }

    @Override
    public void abort(Rewrite rewrite) {
        ((SegmentRewrite) rewrite).discard();
    }

    @Override
    public boolean onFailed(IOException cause) {
        if (cause instanceof SegmentRewrite.SyncFailed) {
            store.onSyncFailed().accept(cause);
        } else if (cause instanceof Flaw flaw && isValid()) {
            damage.suspect(log, flaw, Damage.FoundBy.READ);
            return log.holds(flaw);
        }
        return isValid();
    }

    private Segment segmentOf(SegmentSummary summary) {
        int index = Search.countWhile(segments.size(), i -> segments.get(i).baseOffset() < summary.baseOffset());
        if (index == segments.size() || !summaries.get(index).equals(summary)) {
            throw new BrokenInvariant(summary + " is not part of this pass over log " + log.id());
        }
        return segments.get(index);
    }
}
