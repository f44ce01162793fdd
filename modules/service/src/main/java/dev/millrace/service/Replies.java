package dev.millrace.service;

import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.Fetched;
import dev.millrace.broker.Logs.FoundOffset;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.ForwardReply;
import dev.millrace.service.Lags.Lag;
import dev.millrace.storage.EpochEnd;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.function.Function;

/** A leader's answers, to and from the form in which they cross a link. */
final class Replies {
    private Replies() {}

    static ForwardReply.Builder of(AppendOutcome outcome) {
        ForwardReply.Builder reply = ForwardReply.newBuilder();
        if (outcome instanceof AppendOutcome.Done done) {
            return reply.setAppended(ForwardReply.Appended.newBuilder()
                    .setBaseOffset(done.baseOffset())
                    .setLogStart(done.logStart())
                    .setAppendTimeMs(done.appendTimeMs()));
        }
        return outcome instanceof AppendOutcome.Refused refused
                ? reply.setRefused(refused.failure().toProto())
                : reply.setUnknown(((AppendOutcome.Unknown) outcome).failure().toProto());
    }

    static AppendOutcome outcome(ForwardReply reply) {
        if (reply.hasAppended()) {
            ForwardReply.Appended done = reply.getAppended();
            return new AppendOutcome.Done(done.getBaseOffset(), done.getLogStart(), done.getAppendTimeMs());
        }
        return reply.hasRefused()
                ? new AppendOutcome.Refused(failure(reply))
                : new AppendOutcome.Unknown(failure(reply));
    }

    static <T> ForwardReply.Builder of(Result<T> result, Function<T, ForwardReply.Builder> form) {
        return result.isOk()
                ? form.apply(result.value())
                : ForwardReply.newBuilder().setRefused(result.failure().toProto());
    }

    static ForwardReply.Builder of(FoundOffset found) {
        return ForwardReply.newBuilder()
                .setFound(ForwardReply.Found.newBuilder()
                        .setOffset(found.offset())
                        .setTimestampMs(found.timestampMs())
                        .setLeaderEpoch(found.leaderEpoch()));
    }

    static ForwardReply.Builder of(Lag lag) {
        return ForwardReply.newBuilder()
                .setLag(ForwardReply.Lag.newBuilder()
                        .setEnd(lag.end())
                        .setRecords(lag.records())
                        .setAgeMs(lag.ageMs()));
    }

    static Result<Lag> lag(ForwardReply reply) {
        ForwardReply.Lag lag = reply.getLag();
        return reply.hasLag()
                ? Result.ok(new Lag(lag.getEnd(), lag.getRecords(), lag.getAgeMs()))
                : failure(reply).asResult();
    }

    static Result<Long> logStart(ForwardReply reply) {
        return reply.hasLogStart()
                ? Result.ok(reply.getLogStart())
                : failure(reply).asResult();
    }

    static Result<FoundOffset> found(ForwardReply reply) {
        ForwardReply.Found found = reply.getFound();
        return reply.hasFound()
                ? Result.ok(new FoundOffset(found.getOffset(), found.getTimestampMs(), found.getLeaderEpoch()))
                : failure(reply).asResult();
    }

    /** An epoch's end travels as an offset with no timestamp. */
    static FoundOffset fromEpochEnd(EpochEnd end) {
        return new FoundOffset(end.end(), -1, end.leaderEpoch());
    }

    static EpochEnd toEpochEnd(FoundOffset found) {
        return new EpochEnd(found.leaderEpoch(), found.offset());
    }

    /** All but the batches, which go in the frame's body. */
    static ForwardReply.Listed.Builder of(Fetched fetched) {
        ForwardReply.Listed.Builder listed = ForwardReply.Listed.newBuilder()
                .setPartition(fetched.partition().toProto());
        Failure failure = fetched.failure();
        return failure != null
                ? listed.setFailure(failure.toProto())
                : listed.setLogStart(fetched.logStart())
                        .setHighWatermark(fetched.highWatermark())
                        .setNextOffset(fetched.nextOffset())
                        .setSizeBytes(fetched.batches().readableBytes());
    }

    /** Takes the partition's batches from the front of the body. */
    static Fetched fetched(ForwardReply.Listed listed, ByteBuf body) {
        PartitionId partition = PartitionId.of(listed.getPartition());
        if (listed.hasFailure()) {
            return Fetched.failed(partition, Failure.of(listed.getFailure()));
        }
        ByteBuf batches =
                listed.getSizeBytes() == 0 ? Unpooled.EMPTY_BUFFER : body.readRetainedSlice(listed.getSizeBytes());
        return new Fetched(
                partition, null, listed.getLogStart(), listed.getHighWatermark(), batches, listed.getNextOffset());
    }

    static Failure failure(ForwardReply reply) {
        return Failure.of(reply.hasRefused() ? reply.getRefused() : reply.getUnknown());
    }
}
