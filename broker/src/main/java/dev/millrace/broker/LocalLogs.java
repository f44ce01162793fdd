package dev.millrace.broker;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.storage.EpochEnd;
import dev.millrace.storage.Log;
import dev.millrace.storage.TimedOffset;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The partitions that this broker leads, as clients use them. */
final class LocalLogs implements Logs {
    private static final Logger LOG = LoggerFactory.getLogger(LocalLogs.class);
    private static final FoundOffset NOT_FOUND = new FoundOffset(-1, -1, -1);
    private static final Failure END_UNKNOWN = ErrorCode.OFFSET_NOT_AVAILABLE.because(
            "the partition's new leader has yet to hear from enough replicas how far it is committed");
    private static final long TIMEOUT_MS_MAX = TimeUnit.DAYS.toMillis(30);

    private final BrokerParts broker;
    private final Replicas replicas;
    private final Recompressor recompressor;

    LocalLogs(BrokerParts broker, Replicas replicas) {
        this.broker = broker;
        this.replicas = replicas;
        this.recompressor = new Recompressor(broker.loop(), broker.admission()::offer);
    }

    @Override
    public void append(
            PartitionId partition, ByteBuffer bytes, Acks acks, long timeoutMs, Consumer<AppendOutcome> callback) {
        Result<PartitionLeader> leader = replicas.leader(partition, ANY_LEADER_EPOCH);
        Result<Batch> batch = leader.flatMap(
                found -> Reception.check(bytes, found, broker.loop().wallTimeMs()));
        if (batch.isOk()) {
            long deadlineMs = broker.loop().nowMs() + Math.min(timeoutMs, TIMEOUT_MS_MAX);
            recompressor.offer(
                    new Append(partition, ANY_LEADER_EPOCH, batch.value(), acks, deadlineMs, callback), leader.value());
        } else {
            callback.accept(new AppendOutcome.Refused(batch.failure()));
        }
    }

    @Override
    public void findOffset(
            PartitionId partition, int leaderEpoch, long timeMs, Consumer<Result<FoundOffset>> callback) {
        Result<PartitionLeader> found = replicas.leader(partition, leaderEpoch);
        if (!found.isOk()) {
            callback.accept(found.failure().asResult());
            return;
        }
        PartitionLeader leader = found.value();
        Log log = leader.log();
        long end = leader.highWatermark();
        if (timeMs == EARLIEST) {
            var earliest = new FoundOffset(log.start(), -1, epochAt(leader, log.start()));
            leader.start().whenSettled(settled -> callback.accept(settled.map(start -> earliest)));
        } else if (end < leader.possiblyCommittedEnd()) {
            callback.accept(END_UNKNOWN.asResult());
        } else if (timeMs == LATEST) {
            callback.accept(Result.ok(new FoundOffset(end, -1, leader.leaderEpoch())));
        } else if (timeMs == MAX_TIMESTAMP) {
            log.findLatestTime(end, record -> callback.accept(locate(leader, record)));
        } else if (timeMs >= 0) {
            log.findByTime(timeMs, end, record -> callback.accept(locate(leader, record)));
        } else {
            callback.accept(ErrorCode.INVALID_REQUEST
                    .because("the time " + timeMs + " is before 1970")
                    .asResult());
        }
    }

    @Override
    public void findEpochEnd(PartitionId partition, int leaderEpoch, int wanted, Consumer<Result<EpochEnd>> callback) {
        callback.accept(replicas.leader(partition, leaderEpoch).map(leader -> epochEnd(leader, wanted)));
    }

    @Override
    public void deleteBefore(
            PartitionId partition, int leaderEpoch, long offset, long timeoutMs, Consumer<Result<Long>> callback) {
        Result<PartitionLeader> found = replicas.leader(partition, leaderEpoch);
        Failure obstacle = found.isOk() ? obstacleToDeleting(found.value(), offset) : found.failure();
        if (obstacle != null) {
            callback.accept(obstacle.asResult());
            return;
        }
        PartitionLeader leader = found.value();
        long start = offset == LATEST ? leader.highWatermark() : offset;
        if (start > leader.log().start()) {
            LOG.info(
                    "Deleting offsets {} to {} of {}, as a client asked",
                    leader.log().start(),
                    start - 1,
                    partition);
            leader.start().moveTo(start, LogStart.Cause.REQUEST);
        }
        leader.start().whenEverywhere(Math.min(timeoutMs, TIMEOUT_MS_MAX), callback);
    }

    @Override
    public Subscription subscribe() {
        return new LocalSubscription(broker, replicas);
    }

    private static @Nullable Failure obstacleToDeleting(PartitionLeader leader, long offset) {
        if (leader.isInternal()) {
            return ErrorCode.INVALID_TOPIC_NAME.because("the topic is internal: only brokers delete its records");
        }
        if (leader.settings().compacts() && !leader.settings().deletes()) {
            return ErrorCode.POLICY_VIOLATION.because(
                    "the topic's cleanup.policy is compact; set it to compact,delete, or write tombstones");
        }
        long end = offset == LATEST ? leader.possiblyCommittedEnd() : offset;
        if (end < 0 || end > leader.possiblyCommittedEnd()) {
            return ErrorCode.OFFSET_OUT_OF_RANGE.because("offset " + offset + " is not within 0 to the high watermark, "
                    + leader.highWatermark() + "; give -1 to delete all records");
        }
        return end > leader.highWatermark() ? END_UNKNOWN : null;
    }

    private static EpochEnd epochEnd(PartitionLeader leader, int wanted) {
        if (wanted < 0 || wanted > leader.leaderEpoch()) {
            return new EpochEnd(-1, -1);
        }
        EpochEnd found = leader.log().endOfLeaderEpoch(wanted);
        boolean asAsked = wanted == leader.leaderEpoch() || found.leaderEpoch() == Log.NO_LEADER_EPOCH;
        return asAsked ? new EpochEnd(wanted, found.end()) : found;
    }

    private static Result<FoundOffset> locate(PartitionLeader leader, Result<Optional<TimedOffset>> search) {
        if (leader.hasResigned()) {
            return ErrorCode.NOT_LEADER
                    .because("leadership moved during the search")
                    .asResult();
        }
        return search.map(record -> record.map(
                        at -> new FoundOffset(at.offset(), at.timestampMs(), epochAt(leader, at.offset())))
                .orElse(NOT_FOUND));
    }

    private static int epochAt(PartitionLeader leader, long offset) {
        return offset < leader.log().end() ? leader.log().leaderEpochAt(offset) : leader.leaderEpoch();
    }
}
