package dev.millrace.storage;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Consumer;

/** The reads of one log that need its files. Each try is planned on the loop, since files come and go meanwhile. */
record LogReads(PartitionLog log, LogContents contents, StoreParts store, DamageTable damage) {
    interface TimeSearch {
        Optional<TimedOffset> in(TimeLookup lookup) throws IOException;
    }

    /** See {@link Log#readStored}. */
    void read(long offset, long end, int maxBytes, Consumer<Result<Batches>> callback) {
        if (!isStored(offset)) {
            Result<Batches> refusal = outOfRange(offset);
            store.loop().execute(() -> callback.accept(refusal));
            return;
        }
        Consumer<Batches> discard = batches -> batches.bytes().release();
        Consumer<Result<Batches>> unlessDeleted = result -> {
            if (offset >= log.start() || log.isDeleted()) {
                callback.accept(result);
            } else {
                if (result.isOk()) {
                    discard.accept(result.value());
                }
                callback.accept(outOfRange(offset));
            }
        };
        new StoredRead<>(log, store, damage, () -> plan(offset, end, maxBytes), discard, unlessDeleted).start();
    }

    /** It searches again if the start has passed what it found. */
    void find(long end, TimeSearch search, Consumer<Result<Optional<TimedOffset>>> callback) {
        long start = log.start();
        Consumer<Result<Optional<TimedOffset>>> ifCurrent = result -> {
            boolean outdated = result.isOk()
                    ? result.value()
                            .filter(found -> found.offset() < log.start())
                            .isPresent()
                    : log.start() > start && !log.isDeleted();
            if (outdated && !log.isClosed()) {
                find(end, search, callback);
            } else {
                callback.accept(result);
            }
        };
        new StoredRead<>(log, store, damage, () -> plan(end, search), found -> {}, ifCurrent).start();
    }

    /** Of the segment that holds the offset, the part before the batch that holds it. Below the cache it blocks. */
    Segment partBefore(long offset) throws IOException {
        Segment segment = contents.segments().at(offset);
        if (offset == segment.baseOffset()) {
            return segment.before(offset, 0);
        }
        if (log.isCached(offset)) {
            return contents.partBeforeCached(segment, contents.tail().baseOffsetAt(offset));
        }
        Segment stored = contents.uncachedPartOf(segment);
        try {
            return store.reads().loopReader().partBefore(stored, log.leaderEpochs(), offset);
        } catch (Flaw flaw) {
            // The position cannot be known, and is not needed: reads stop by offset. What stays gets repaired.
            damage.suspect(log, flaw, Damage.FoundBy.READ);
            return stored.before(offset, stored.lengthBytes());
        }
    }

    private StoredRead.Job<Batches> plan(long offset, long end, int maxBytes) {
        if (!isStored(offset)) {
            return lastTry -> new Batches(Unpooled.EMPTY_BUFFER, offset); // The start has passed it: nobody sees this.
        }
        Segment segment = contents.uncachedPartOf(contents.segments().at(offset));
        LeaderEpochs leaderEpochs = log.leaderEpochs();
        SegmentReader reader = store.reads().workerReader();
        return lastTry -> reader.read(segment, leaderEpochs, offset, end, maxBytes, lastTry);
    }

    private StoredRead.Job<Optional<TimedOffset>> plan(long end, TimeSearch search) {
        var lookup = new TimeLookup(store.reads().workerReader(), contents, log.leaderEpochs(), end);
        return new StoredRead.Job<>() {
            @Override
            public Optional<TimedOffset> run(boolean lastTry) throws IOException {
                return search.in(lookup);
            }

            @Override
            public void release() {
                lookup.release();
            }
        };
    }

    private boolean isStored(long offset) {
        return offset >= log.start() && !log.isCached(offset);
    }

    private Result<Batches> outOfRange(long offset) {
        return ErrorCode.OFFSET_OUT_OF_RANGE
                .because("log " + log.id() + " is read from disk from " + log.start() + " to "
                        + Math.max(log.start(), contents.tail().start()) + ", not at " + offset)
                .asResult();
    }
}
