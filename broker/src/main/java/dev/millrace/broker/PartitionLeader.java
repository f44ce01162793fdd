package dev.millrace.broker;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.PartitionRef;
import dev.millrace.proto.peer.Standing;
import dev.millrace.storage.Log;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** One partition for the length of one leader epoch: it spreads its log, and moves the high watermark. */
final class PartitionLeader {
    /** Someone reading up to the high watermark. It only takes note: it does not call back into the leader. */
    interface Reader {
        /** The high watermark or the start has moved, or the leader has resigned. */
        void wake();
    }

    private final BrokerParts broker;
    private final PartitionId id;
    private final PartitionRef ref;
    private final Log log;
    private final int leaderEpoch;
    private final long epochStart;
    private final List<Progress> followers = new ArrayList<>(2);
    private final Isr isr;
    private final LogStart start;
    private final Retention retention;
    private final RemovalBound removalBound;
    private final PendingWrites pending;
    private final Intake intake;
    private final Set<Reader> readers = new LinkedHashSet<>();
    private TopicSettings settings;
    private long syncedEnd;
    private long highWatermark;
    private boolean upkeepRequested;
    private boolean resigned;

    PartitionLeader(
            BrokerParts broker,
            PartitionId id,
            PartitionState state,
            TopicSettings settings,
            List<PushStream> streams) {
        this.broker = broker;
        this.id = id;
        this.ref = id.toProto();
        this.log = broker.store().log(id);
        this.leaderEpoch = state.leaderEpoch();
        this.epochStart = log.end();
        this.settings = settings;
        this.highWatermark = log.highWatermark();
        this.syncedEnd = highWatermark;
        this.pending = new PendingWrites(broker.admission());
        streams.forEach(stream -> followers.add(new Progress(this, stream, highWatermark)));
        this.isr = new Isr(broker, this, followers, state);
        this.intake = new Intake(broker, this, isr, pending);
        this.start = new LogStart(broker, this, followers, isr);
        this.retention = new Retention(broker, this, !followers.isEmpty());
        this.removalBound = new RemovalBound(broker, this, followers, isr);
    }

    /** Finds out where the followers stand, and commits what the last leader left. */
    void begin() {
        followers.forEach(follower -> follower.stream.add(follower));
        if (highWatermark < epochStart) {
            spread();
        } else if (isr.isUnderMinimum()) {
            requestUpkeep();
        } else if (log.end() > 0) {
            broker.upkeep().addAfter(this, 0, broker.loop().nowMs());
        }
    }

    void update(PartitionState state, TopicSettings settings) {
        this.settings = settings;
        isr.update(state);
        intake.update(state);
        requestUpkeep();
        advance();
        start.review(broker.loop().nowMs());
    }

    /** Fails every waiter, so that none can be answered from the records of a later leader. */
    void resign(Failure why) {
        resigned = true;
        intake.endHandOver();
        followers.forEach(follower -> follower.stream.remove(follower));
        broker.upkeep().cancel(this);
        wakeReaders();
        readers.clear();
        start.abandon(why);
        pending.abandon(why);
        pending.settle(Long.MAX_VALUE, why);
    }

    /** Ends every waiting write as unknown. The batches stay in the log, and may yet commit. */
    void abandonWrites(Failure why) {
        pending.abandon(why);
    }

    void append(Append append) {
        intake.take(append);
    }

    /** The follower now holds everything below this offset. */
    void confirmed(Progress follower, long end, long nowMs) {
        follower.end = end;
        follower.measureLag(log.end(), nowMs);
        isr.consider(follower, nowMs);
        requestUpkeep();
        advance();
    }

    /** The follower matches, and has deleted and compacted this far. */
    void reported(Progress follower, Standing standing, long nowMs) {
        follower.take(standing);
        commit(follower.start); // Some leader moved the start there, so it had committed that far.
        start.reconcile(follower);
        removalBound.reconcile(follower, standing.getRemovalBound());
        confirmed(follower, Math.max(follower.end, follower.start), nowMs);
        start.review(nowMs);
    }

    void requestUpkeep() {
        if (!upkeepRequested) {
            upkeepRequested = true;
            broker.upkeep().add(this);
        }
    }

    void upkeep(long nowMs) {
        upkeepRequested = false;
        if (resigned) {
            return;
        }
        isr.resignIfCutOff(nowMs);
        isr.dropLaggards(nowMs);
        for (Progress follower : followers) {
            isr.consider(follower, nowMs);
            if (follower.pushedHighWatermark < highWatermark) {
                follower.stream.wake(follower);
            }
        }
        advance();
        pending.expire(nowMs);
        retention.review(nowMs);
        start.review(nowMs);
        removalBound.review(nowMs);
        if (!pending.isEmpty() || isr.needsUpkeep() || start.needsUpkeep()) {
            requestUpkeep();
        }
    }

    void addReader(Reader reader) {
        readers.add(reader);
    }

    void removeReader(Reader reader) {
        readers.remove(reader);
    }

    void wakeReaders() {
        readers.forEach(Reader::wake);
    }

    PartitionId id() {
        return id;
    }

    PartitionRef ref() {
        return ref;
    }

    Log log() {
        return log;
    }

    LogStart start() {
        return start;
    }

    int leaderEpoch() {
        return leaderEpoch;
    }

    TopicSettings settings() {
        return settings;
    }

    long highWatermark() {
        return highWatermark;
    }

    /** An earlier leader may have committed anything that this one started with. */
    long possiblyCommittedEnd() {
        return Math.max(highWatermark, epochStart);
    }

    /** The leader itself holds everything below this, as durably as the topic asks. */
    long ownEnd() {
        return settings.isSynced() ? syncedEnd : log.end();
    }

    boolean couldBeSucceededBy(Progress follower) {
        return isr.couldLead(follower);
    }

    boolean isInternal() {
        return broker.isInternal();
    }

    boolean hasResigned() {
        return resigned;
    }

    /** Sends the log's new end to the disk and to the followers, side by side. */
    void spread() {
        long end = log.end();
        long nowMs = broker.loop().nowMs();
        for (Progress follower : followers) {
            follower.measureLag(end, nowMs);
            follower.stream.wake(follower);
        }
        broker.afterSync(() -> {
            syncedEnd = end;
            advance();
        });
        requestUpkeep();
    }

    /** Commits what the whole ISR holds. */
    void advance() {
        if (resigned) {
            return;
        }
        long end = isr.end(ownEnd());
        // Standing still below the minimum is what keeps the replicas that were dropped last eligible to lead.
        if (isr.isUnderMinimum()) {
            pending.settle(end, isr.shortage());
        } else {
            commit(end);
        }
        intake.reportIfDrained();
    }

    private void commit(long end) {
        if (end > highWatermark) {
            highWatermark = end;
            log.rememberHighWatermark(end);
            wakeReaders();
            requestUpkeep();
            pending.settle(end, null);
        }
    }
}
