package dev.millrace.service;

import dev.millrace.broker.Acks;
import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.Fetched;
import dev.millrace.broker.Logs;
import dev.millrace.broker.Subscription;
import dev.millrace.metadata.MetadataView;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.ForwardAppend;
import dev.millrace.proto.peer.ForwardDeletion;
import dev.millrace.proto.peer.ForwardLogDir;
import dev.millrace.proto.peer.ForwardLookup;
import dev.millrace.proto.peer.ForwardRead;
import dev.millrace.proto.peer.ForwardReply;
import dev.millrace.proto.peer.ForwardRequest;
import dev.millrace.runtime.Link;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The leader's end of one forwarding link. It serves from the local logs alone, so nothing takes a second hop. */
final class ForwardingSession implements ForwardingListener.Session {
    private static final AppendOutcome BEHIND_A_BOUNCE = new AppendOutcome.Refused(
            ErrorCode.NOT_LEADER.because("an earlier append to the partition met a change of leader"));

    private final Link link;
    private final MetadataView metadata;
    private final Logs local;
    private final LocalLags lags;
    private final LogDirs logDirs;
    private final Map<Long, Reader> readers = new LinkedHashMap<>();

    /** Partitions whose last append bounced. Those behind it bounce too, so that all can go again in order. */
    private final Set<PartitionId> bouncing = new HashSet<>();

    ForwardingSession(Link link, MetadataView metadata, Logs local, LocalLags lags, LogDirs logDirs) {
        this.link = link;
        this.metadata = metadata;
        this.local = local;
        this.lags = lags;
        this.logDirs = logDirs;
    }

    @Override
    public void serve(ForwardRequest request, ByteBuf body) {
        long id = request.getId();
        switch (request.getKindCase()) {
            case APPEND -> append(id, request.getAppend(), body);
            case FIND_OFFSET -> findOffset(id, request.getFindOffset());
            case FIND_EPOCH_END -> findEpochEnd(id, request.getFindEpochEnd());
            case FIND_LAG -> findLag(id, request.getFindLag());
            case DELETE_BEFORE -> deleteBefore(id, request.getDeleteBefore());
            case LOG_DIR -> describeLogDir(id, request.getLogDir());
            case READ ->
                readers.computeIfAbsent(request.getRead().getSubscription(), key -> new Reader())
                        .read(id, request.getRead());
            case CLOSE_SUBSCRIPTION -> {
                Reader reader = readers.remove(request.getCloseSubscription());
                if (reader != null) {
                    reader.subscription.close();
                }
            }
            case GROUP, KIND_NOT_SET ->
                reply(
                        id,
                        Replies.of(new AppendOutcome.Refused(ErrorCode.INVALID_REQUEST.because(
                                "the partition's leader runs a version that does not know this request"))));
        }
    }

    @Override
    public void close() {
        readers.values().forEach(reader -> reader.subscription.close());
        readers.clear();
    }

    private void append(long id, ForwardAppend append, ByteBuf body) {
        PartitionId partition = PartitionId.of(append.getPartition());
        if (!append.getFollows()) {
            bouncing.remove(partition);
        }
        // The epoch keeps out an append that was delayed while the leadership went away and came back.
        Result<Route> route = Route.find(metadata.image(), partition, append.getLeaderEpoch());
        if (!route.isOk()) {
            appended(id, partition, new AppendOutcome.Refused(route.failure()));
        } else if (bouncing.contains(partition)) {
            appended(id, partition, BEHIND_A_BOUNCE);
        } else {
            body.retain();
            local.append(
                    partition, body.nioBuffer(), Acks.valueOf(append.getAcks()), append.getTimeoutMs(), outcome -> {
                        body.release();
                        appended(id, partition, outcome);
                    });
        }
    }

    private void appended(long id, PartitionId partition, AppendOutcome outcome) {
        if (outcome instanceof AppendOutcome.Refused refused && Route.isBounce(refused.failure())) {
            bouncing.add(partition);
        }
        reply(id, Replies.of(outcome));
    }

    private void findOffset(long id, ForwardLookup lookup) {
        local.findOffset(
                PartitionId.of(lookup.getPartition()),
                lookup.getLeaderEpoch(),
                lookup.getWanted(),
                found -> reply(id, Replies.of(found, Replies::of)));
    }

    private void findEpochEnd(long id, ForwardLookup lookup) {
        local.findEpochEnd(
                PartitionId.of(lookup.getPartition()),
                lookup.getLeaderEpoch(),
                (int) lookup.getWanted(),
                end -> reply(id, Replies.of(end.map(Replies::fromEpochEnd), Replies::of)));
    }

    private void findLag(long id, ForwardLookup lookup) {
        lags.find(
                PartitionId.of(lookup.getPartition()),
                lookup.getLeaderEpoch(),
                lookup.getWanted(),
                lag -> reply(id, Replies.of(lag, Replies::of)));
    }

    private void deleteBefore(long id, ForwardDeletion deletion) {
        local.deleteBefore(
                PartitionId.of(deletion.getPartition()),
                deletion.getLeaderEpoch(),
                deletion.getOffset(),
                deletion.getTimeoutMs(),
                start -> reply(id, Replies.of(start, ForwardReply.newBuilder()::setLogStart)));
    }

    private void describeLogDir(long id, ForwardLogDir question) {
        LogDir answer = logDirs.local().answer(question);
        reply(id, ForwardReply.newBuilder().setLogDir(answer.toProto()));
    }

    private void reply(long id, ForwardReply.Builder reply) {
        link.send(reply.setId(id).build());
    }

    /** A subscription that is held for the peer. It sends only when polled, so it queues one answer at most. */
    private final class Reader {
        final Subscription subscription = local.subscribe();
        private long version;

        void read(long id, ForwardRead read) {
            read.getRemovalsList().forEach(partition -> subscription.remove(PartitionId.of(partition)));
            for (ForwardRead.Seek seek : read.getSeeksList()) {
                subscription.seek(
                        PartitionId.of(seek.getPartition()),
                        seek.getLeaderEpoch(),
                        seek.getOffset(),
                        seek.getMaxBytes());
            }
            version = read.getVersion();
            if (read.hasPoll()) {
                ForwardRead.Poll poll = read.getPoll();
                subscription.poll(poll.getMinBytes(), poll.getMaxBytes(), poll.getMaxWaitMs(), news -> send(id, news));
            }
        }

        private void send(long id, List<Fetched> news) {
            ForwardReply.Polled.Builder polled =
                    ForwardReply.Polled.newBuilder().setVersion(version);
            news.forEach(fetched -> polled.addPartitions(Replies.of(fetched)));
            ByteBuf[] batches = news.stream().map(Fetched::batches).toArray(ByteBuf[]::new);
            link.send(ForwardReply.newBuilder().setId(id).setPolled(polled).build(), Unpooled.wrappedBuffer(batches));
        }
    }
}
