package dev.millrace.broker;

import dev.millrace.metadata.TopicSettings;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchValidator;
import dev.millrace.storage.Batches;
import dev.millrace.storage.Log;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One observed replica, through all its roles, until the broker stops serving it. */
final class InternalReplica implements InternalLogs.Replica, PartitionLeader.Reader {
    private final BrokerParts broker;
    private final PartitionId id;
    private final Log log;
    private final InternalLogs.Observer observer;
    private @Nullable PartitionLeader leader;
    private boolean gone;

    InternalReplica(BrokerParts broker, PartitionId id, InternalLogs.Observer observer) {
        this.broker = broker;
        this.id = id;
        this.log = broker.store().log(id);
        this.observer = observer;
    }

    /** @param leader null if another broker leads, or none does */
    void assume(@Nullable PartitionLeader leader) {
        this.leader = leader;
        if (leader != null) {
            leader.addReader(this);
        }
        wake();
    }

    void drop() {
        gone = true;
        leader = null;
        observer.gone(id);
    }

    @Override
    public void wake() {
        if (!gone) {
            observer.changed(id, this);
        }
    }

    @Override
    public int ledEpoch() {
        return leader == null || leader.hasResigned() ? NOT_LEADER : leader.leaderEpoch();
    }

    @Override
    public long start() {
        return log.start();
    }

    @Override
    public long end() {
        return log.end();
    }

    @Override
    public long highWatermark() {
        return log.highWatermark();
    }

    @Override
    public long cleanedEnd() {
        return log.cleanedEnd();
    }

    @Override
    public int leaderEpochAt(long offset) {
        return log.leaderEpochAt(offset);
    }

    @Override
    public void read(long offset, int maxBytes, Consumer<Result<Batches>> callback) {
        long end = highWatermark();
        if (gone) {
            callback.accept(ErrorCode.NOT_LEADER
                    .because("broker " + broker.nodeId() + " no longer serves " + id)
                    .asResult());
        } else if (offset < start() || offset >= end) {
            callback.accept(ErrorCode.OFFSET_OUT_OF_RANGE
                    .because("offset " + offset + " of " + id + " is not within " + start() + " to " + end)
                    .asResult());
        } else if (log.isCached(offset)) {
            callback.accept(Result.ok(Gathering.copyCached(log, offset, end, maxBytes)));
        } else {
            log.readStored(offset, end, maxBytes, callback);
        }
    }

    @Override
    public void append(int leaderEpoch, ByteBuffer bytes, long timeoutMs, Consumer<AppendOutcome> callback) {
        Result<Batch> batch = leaderEpoch == NOT_LEADER || leaderEpoch != ledEpoch()
                ? ErrorCode.NOT_LEADER
                        .because("broker " + broker.nodeId() + " does not lead " + id + " in epoch " + leaderEpoch)
                        .asResult()
                : BatchValidator.validate(bytes, TopicSettings.BATCH_BYTES_MAX);
        if (!batch.isOk()) {
            callback.accept(new AppendOutcome.Refused(batch.failure()));
            return;
        }
        long deadlineMs = broker.loop().nowMs() + timeoutMs;
        broker.admission().offer(new Append(id, leaderEpoch, batch.value(), Acks.ALL, deadlineMs, outcome -> {
            if (outcome instanceof AppendOutcome.Refused refused) {
                refuseHeld(leaderEpoch, refused.failure());
            }
            callback.accept(outcome);
        }));
    }

    /** The appends behind a refused one may build on it, so they must not be written without it. */
    private void refuseHeld(int leaderEpoch, Failure why) {
        broker.admission()
                .refuse(held -> held.partition().equals(id) && held.leaderEpoch() == leaderEpoch ? why : null);
    }
}
