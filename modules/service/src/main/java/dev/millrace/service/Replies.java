package dev.millrace.service;

import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.Fetched;
import dev.millrace.broker.Logs.FoundOffset;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.ForwardReply;
import dev.millrace.storage.EpochEnd;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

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

    static ForwardReply.Builder of(Result<FoundOffset> result) {
        if (!result.isOk()) {
            return ForwardReply.newBuilder().setRefused(result.failure().toProto());
        }
        return ForwardReply.newBuilder()
                .setFound(ForwardReply.Found.newBuilder()
                        .setOffset(result.value().offset())
                        .setTimestampMs(result.value().timestampMs())
                        .setLeaderEpoch(result.value().leaderEpoch()));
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

    private static Failure failure(ForwardReply reply) {
        return Failure.of(reply.hasRefused() ? reply.getRefused() : reply.getUnknown());
    }
}
