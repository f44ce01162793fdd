package dev.millrace.coordinator.table;

import dev.millrace.broker.InternalLogs.Replica;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.storage.Batches;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings one replica's shelf up to its high watermark, a step at a time: on a leader, on a follower and in recovery. */
final class Applier {
    private static final Logger LOG = LoggerFactory.getLogger(Applier.class);
    private static final int STEP_BYTES = 256 << 10;
    private static final long RETRY_MS = 250;

    private final TableParts parts;
    private final String name;
    private final PartitionId id;
    private final Shelf shelf;
    private final Replica replica;
    private final Runnable onProgress;
    private final GapWatch gaps;

    /** Null until the store has been asked. It is not asked about an empty log, so that it opens only when needed. */
    private @Nullable Applied applied;

    /** Stands for the step that is under way. The result of any other is ignored. */
    private @Nullable Object step;

    /** Steps follow each other up to here. */
    private long goal;

    private boolean stopped;

    Applier(TableParts parts, String topic, PartitionId id, Shelf shelf, Replica replica, Runnable onProgress) {
        this.parts = parts;
        this.name = topic + "-" + id.index();
        this.id = id;
        this.shelf = shelf;
        this.replica = replica;
        this.onProgress = onProgress;
        this.gaps = new GapWatch(replica);
    }

    /** The store reflects the log below this. */
    long end() {
        return applied != null && matchesLog() ? Math.max(applied.end(), replica.start()) : 0;
    }

    /** Only committed batches are applied, so this also says that the whole log is committed. */
    boolean hasAll() {
        return end() == replica.end() && (step == null || replica.end() == 0);
    }

    /** Only takes note. */
    void logChanged() {
        gaps.logChanged();
    }

    void catchUp() {
        goal = replica.highWatermark();
        advance();
    }

    /** The store may have lost some of what it had. */
    void startOver() {
        applied = null;
        step = null;
        gaps.forget();
    }

    void stop() {
        stopped = true;
        startOver();
    }

    private boolean matchesLog() {
        return applied == null || applied.isPrefixOf(id.topicId(), replica);
    }

    private void advance() {
        if (stopped || step != null) {
            return;
        }
        if (applied == null) {
            if (replica.end() > 0) {
                parts.store().submit(shelf::applied, beginStep());
            }
        } else if (!matchesLog()) {
            LOG.info(
                    "The store has {} up to offset {} of leader epoch {}, and the log has not; rebuilding from the log",
                    name,
                    applied.end(),
                    applied.leaderEpoch());
            applied = null;
            parts.store().submit(shelf::clear, beginStep());
        } else if (end() < Math.min(goal, replica.highWatermark())) {
            Consumer<Applied> finish = beginStep();
            Object reading = Objects.requireNonNull(step);
            Applied before = applied;
            if (before.end() == 0) {
                gaps.startedAfresh();
            }
            replica.read(end(), STEP_BYTES, read -> apply(read, before, reading.equals(step), finish));
        }
    }

    private void apply(Result<Batches> read, Applied before, boolean wanted, Consumer<Applied> finish) {
        if (!read.isOk()) {
            LOG.debug("Cannot apply {} yet: {}", name, read.failure());
            parts.loop().schedule(RETRY_MS, () -> finish.accept(before));
            return;
        }
        ByteBuf bytes = read.value().bytes();
        ByteBuffer batches = bytes.nioBuffer().slice();
        if (!wanted || !matchesLog()) {
            bytes.release();
            finish.accept(before);
        } else if (before.end() > 0 && gaps.mayHideTombstones(batches)) {
            LOG.info("The store has {} up to offset {}, and the log is compacted past that; rebuilding", name, end());
            applied = null;
            parts.store().submit(shelf::clear, finish, bytes::release);
        } else {
            parts.store().submit(store -> shelf.apply(store, batches), finish, bytes::release);
        }
    }

    /** Returns what ends the step. */
    private Consumer<Applied> beginStep() {
        Object begun = new Object();
        step = begun;
        return result -> {
            if (begun.equals(step)) {
                step = null;
                applied = result;
                advance();
                onProgress.run();
            }
        };
    }
}
