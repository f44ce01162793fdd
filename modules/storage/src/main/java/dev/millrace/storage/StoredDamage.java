package dev.millrace.storage;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.records.Batch;
import dev.millrace.runtime.Disk;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What is known to be damaged in a store's segments, and the means to mend it. Only a look at the file confirms damage,
 * moves it or ends it, so a false alarm, a repair and a file restored by hand all end the same way. On the loop.
 */
public final class StoredDamage {
    /** What came of a copy that was offered. */
    public enum Mending {
        /** The damage is over, or other batches are wanted now. */
        PROGRESS,
        /** The batches are not the ones that this log lost. */
        UNFIT,
        /** Their log is compacted too much further than this one, or too much less, for now. */
        OUT_OF_STEP,
        /** The disk did not take them, or the segment cannot be replaced yet. */
        POSTPONED
    }

    private static final Logger LOG = LoggerFactory.getLogger(StoredDamage.class);
    private static final long REPORT_INTERVAL_MS = 60_000;

    private final StoreParts parts;
    private final LogTable logs;
    private final DamageTable table;
    private final Disk disk;
    private final RepairMeters meters;
    private final Scrub scrub;
    private final Replacements replacements;
    private Consumer<Damage> onConfirmed = damage -> {};
    private long quietUntilMs = Long.MIN_VALUE;
    private boolean closed;

    StoredDamage(StoreParts parts, LogTable logs, Disk disk, MeterRegistry registry) {
        this.parts = parts;
        this.logs = logs;
        this.table = logs.damage();
        this.disk = disk;
        this.meters = new RepairMeters(registry, table);
        this.scrub = new Scrub(parts, logs, meters);
        this.replacements = new Replacements(parts, table, meters, this::onWriteFailed);
    }

    /** The listener hears once of each damage, from those that are known already on. */
    public void watch(Consumer<Damage> listener) {
        onConfirmed = listener;
        table.all().stream().filter(damage -> damage.confirmed).forEach(listener);
    }

    /** Reads batches for another replica. The callback may run at once. */
    public void copy(PartitionId id, CopyRange range, Consumer<Copy> callback) {
        PartitionLog log = logs.find(id);
        if (closed) {
            callback.accept(Copy.None.UNKNOWN);
        } else if (log == null) {
            callback.accept(Copy.None.ABSENT);
        } else {
            new Copies(parts.reads(), table).read(log, range, callback);
        }
    }

    /**
     * Checks the batches, and writes them over the damage, or else to a new file for its segment. It releases them.
     *
     * @param isOwn whether they are from this replica
     */
    public void mend(Damage damage, Copy.Good copy, boolean isOwn, Consumer<Mending> callback) {
        Consumer<Mending> onMended = mending -> {
            copy.batches().release();
            if (mending == Mending.OUT_OF_STEP) {
                reportPostponed(damage, "another replica's copy is compacted out of step with this log");
            }
            callback.accept(mending);
        };
        Segment segment = damage.over ? null : damage.log.segmentOf(damage.flaw);
        Replacement replacement = damage.replacement();
        ByteBuffer offered = copy.batches().nioBuffer().slice();
        if (segment == null) {
            onMended.accept(Mending.PROGRESS);
        } else if (replacement != null) {
            replacements.extend(damage, replacement, copy, isOwn, onMended);
        } else if (segment.cleaned() || damage.flaw.offset() < damage.log.start() || beginsCleaned(offered)) {
            onMended.accept(replacements.begin(damage, segment));
        } else {
            patch(damage, SegmentPatch.of(segment, damage.flaw, damage.log.leaderEpochs(), offered), onMended);
        }
    }

    /** Looks at the file again, which somebody may have restored, and then runs the task. */
    public void recheck(Damage damage, Runnable then) {
        examine(damage, damage.flaw.position(), then);
    }

    /** No replica has a good copy: the log takes no new records until this damage shrinks or is over. */
    public void stop(Damage damage, String topicName) {
        if (damage.over) {
            return;
        }
        String message = "Partition " + damage.partition().index() + " of topic " + topicName
                + " takes no new records: no replica has a good copy of " + damage
                + ". Restore that file from a backup, which needs no restart, or delete the records up to there";
        boolean isNews = damage.log.whyStopped() == null;
        table.setHopeless(damage, ErrorCode.STORAGE_ERROR.because(message));
        if (mayReport() || isNews) {
            LOG.error("{}", message);
        }
    }

    /** How fast stored data is read back from now on; 0 for not at all. */
    public void setScrubBytesPerSecond(long rate) {
        scrub.setBytesPerSecond(rate);
    }

    /** Once the store is recovered. */
    void start() {
        table.watch(damage -> parts.loop().execute(() -> recheck(damage, () -> {})));
        scrub.start();
    }

    /** When the store closes or goes offline: no file is touched afterwards. */
    void close() {
        closed = true;
        scrub.close();
        table.close();
    }

    private static boolean beginsCleaned(ByteBuffer batches) {
        return Batch.fitsAt(batches, 0)
                && Batch.at(batches, 0).isIntact()
                && BatchTraits.isCleaned(Batch.at(batches, 0));
    }

    /** Writes, syncs, and reads back. */
    private void patch(Damage damage, SegmentPatch patch, Consumer<Mending> callback) {
        if (patch.isEmpty()) {
            callback.accept(Mending.UNFIT);
            return;
        }
        Flaw flaw = damage.flaw;
        damage.askForMore();
        long spareBytes = parts.sizes().settings().cacheBytes(); // What a checkpoint may need comes first.
        Jobs.run(
                parts.checkpointWorker(),
                () -> {
                    parts.checkpointFiles().forget(patch.segment().file());
                    patch.writeAndSync(disk, spareBytes);
                },
                () -> examine(damage, patch.end(), () -> callback.accept(outcome(damage, flaw))),
                failure -> {
                    onWriteFailed(damage, failure);
                    callback.accept(Mending.POSTPONED);
                });
    }

    /** Looks an index interval beyond the position too: the scrub skips that much, and damage seldom comes alone. */
    private void examine(Damage damage, long position, Runnable then) {
        Segment segment = damage.over ? null : damage.log.segmentOf(damage.flaw);
        if (segment == null) {
            then.run();
            return;
        }
        LeaderEpochs leaderEpochs = damage.log.leaderEpochs();
        long from = damage.flaw.firstSuspectPosition();
        long logStart = damage.log.start();
        parts.reads()
                .check(
                        reader -> {
                            var first = reader.skipDeleted(segment, reader.pointBefore(segment, from), logStart);
                            long through = Math.max(position, first.position()) + segment.indexIntervalBytes();
                            return reader.inspect(segment, leaderEpochs, first, through);
                        },
                        inspection -> {
                            if (!damage.over) {
                                learn(damage, inspection);
                            }
                            then.run();
                        },
                        failure -> parts.loop().schedule(REPORT_INTERVAL_MS, () -> examine(damage, position, then)));
    }

    private void learn(Damage damage, Inspection inspection) {
        Flaw flaw = inspection.flaw();
        if (flaw == null || !damage.log.holds(flaw)) {
            if (damage.confirmed && damage.flaw.offset() < damage.log.start()) {
                LOG.info("Log {} now starts past the damaged {}", damage.partition(), damage);
            } else if (damage.confirmed) {
                meters.recordRepaired();
                LOG.info(
                        "{} is whole again where it was damaged",
                        damage.flaw.segment().file());
            }
            table.end(damage);
            return;
        }
        if (flaw.isAtSamePlaceAs(damage.flaw)) {
            damage.flaw = flaw;
        } else {
            table.move(damage, flaw);
        }
        damage.resumeOffset = inspection.next().offset();
        if (!damage.confirmed && !damage.over) {
            confirm(damage);
        }
    }

    private void confirm(Damage damage) {
        damage.confirmed = true;
        damage.log.seal(damage.flaw.segment());
        meters.recordFound(damage.foundBy);
        LOG.warn("Log {} needs a good copy of {}", damage.partition(), damage);
        onConfirmed.accept(damage);
    }

    private Mending outcome(Damage damage, Flaw before) {
        if (damage.over || damage.flaw.offset() > before.offset()) {
            return Mending.PROGRESS;
        }
        reportPostponed(damage, "what was written does not read back; replace the disk if this lasts");
        return Mending.POSTPONED;
    }

    private void onWriteFailed(Damage damage, IOException failure) {
        if (failure instanceof SegmentRewrite.SyncFailed) {
            parts.onSyncFailed().accept(failure);
        } else if (!damage.over) {
            table.setHopeless(damage, null);
            reportPostponed(damage, String.valueOf(failure.getMessage()));
        }
    }

    private void reportPostponed(Damage damage, String why) {
        if (mayReport()) {
            LOG.warn("The repair of {} has to wait: {}", damage.flaw.segment().file(), why);
        }
    }

    private boolean mayReport() {
        long nowMs = parts.loop().nowMs();
        if (nowMs < quietUntilMs) {
            return false;
        }
        quietUntilMs = nowMs + REPORT_INTERVAL_MS;
        return true;
    }
}
