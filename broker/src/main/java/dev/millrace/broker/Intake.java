package dev.millrace.broker;

import dev.millrace.metadata.PartitionState;
import dev.millrace.proto.Failure;
import dev.millrace.records.Batch;
import dev.millrace.storage.Log;
import dev.millrace.storage.SequenceCheck;
import org.jspecify.annotations.Nullable;

/** How a leader takes a write: it holds it, refuses it, knows it for a retry, or gives it a place in the log. */
final class Intake {
    private final BrokerParts broker;
    private final PartitionLeader leader;
    private final Log log;
    private final Isr isr;
    private final PendingWrites pending;
    private @Nullable HandOver handOver;

    Intake(BrokerParts broker, PartitionLeader leader, Isr isr, PendingWrites pending) {
        this.broker = broker;
        this.leader = leader;
        this.log = leader.log();
        this.isr = isr;
        this.pending = pending;
    }

    void take(Append append) {
        if (handOver != null && handOver.hold(append)) {
            return;
        }
        Failure obstacle = obstacleTo(append);
        if (obstacle != null) {
            append.refuse(obstacle);
            return;
        }
        SequenceCheck check = log.checkSequence(append.batch());
        if (check instanceof SequenceCheck.Refused refused) {
            append.refuse(refused.failure());
        } else if (check instanceof SequenceCheck.Duplicate duplicate) {
            answerWhenSafe(append, duplicate.baseOffset(), duplicate.endOffset(), duplicate.appendTimeMs());
        } else {
            place(append);
        }
    }

    void update(PartitionState state) {
        if (!state.isHandingOver()) {
            endHandOver();
        } else if (handOver == null) {
            handOver = new HandOver(broker, leader.id(), leader.leaderEpoch());
        }
    }

    /** To be called when writes may have been settled: a hand-over waits for the last. */
    void reportIfDrained() {
        if (handOver != null && pending.isEmpty()) {
            handOver.drained();
        }
    }

    void endHandOver() {
        if (handOver != null) {
            handOver.end();
            handOver = null;
        }
    }

    private @Nullable Failure obstacleTo(Append append) {
        Failure obstacle = log.whyStopped();
        if (obstacle == null) {
            obstacle = broker.whyNoAppend(append.batch().sizeBytes());
        }
        return obstacle == null && append.acks() == Acks.ALL && !isr.canCommit() ? isr.shortage() : obstacle;
    }

    private void place(Append append) {
        Batch batch = append.batch();
        if (leader.settings().usesAppendTime()) {
            batch = batch.withAppendTime(broker.loop().wallTimeMs());
        }
        batch.place(log.end(), leader.leaderEpoch());
        log.append(batch);
        broker.written(batch.sizeBytes());
        leader.spread();
        answerWhenSafe(append, batch.baseOffset(), batch.endOffset(), batch.appendTime());
        if (!leader.settings().isSynced()) {
            leader.advance();
        }
    }

    private void answerWhenSafe(Append append, long baseOffset, long end, long appendTimeMs) {
        var done = new AppendOutcome.Done(baseOffset, leader.start().told(), appendTimeMs);
        if (end <= leader.highWatermark()) {
            append.callback().accept(done);
            return;
        }
        PendingWrites.Write write = pending.add(append, end, done);
        leader.requestUpkeep(); // A retry spreads nothing, so nothing else may come to settle it or time it out.
        if (append.acks() == Acks.LEADER && leader.settings().isSynced()) {
            broker.afterSync(() -> write.answer(done));
        } else if (append.acks() != Acks.ALL) {
            write.answer(done);
        }
    }
}
