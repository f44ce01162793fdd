package dev.millrace.service;

import dev.millrace.broker.Fetched;
import dev.millrace.broker.Subscription;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.ForwardRead;
import dev.millrace.proto.peer.ForwardReply;
import dev.millrace.proto.peer.ForwardRequest;
import dev.millrace.runtime.Link;
import dev.millrace.runtime.Loop;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A subscription that another node holds for this one. Once the connection is lost, every partition fails for good. */
final class RemoteSubscription implements Subscription {
    /** The most that one poll brings across the link, but for a first batch that is larger. */
    private static final int POLL_BYTES_MAX = 16 << 20;

    private static final Failure LOST = ErrorCode.LEADER_NOT_AVAILABLE.because("the link to the leader was lost");

    /** An offset, and the version of the message that tells the leader of it. */
    private record Seek(long offset, long version) {}

    private final Loop loop;
    private final LeaderLink leader;
    private final long id;
    private final Map<PartitionId, Seek> seeks = new LinkedHashMap<>();
    private final Map<PartitionId, ForwardRead.Seek> unsentSeeks = new LinkedHashMap<>();
    private final List<PartitionId> unsentRemovals = new ArrayList<>();
    private @Nullable Link connection;
    private long sentVersion;
    private int pollsWaiting;
    private boolean flushDue;

    RemoteSubscription(Loop loop, LeaderLink leader) {
        this.loop = loop;
        this.leader = leader;
        this.id = leader.newId();
        this.connection = leader.connection();
    }

    @Override
    public void seek(PartitionId partition, int leaderEpoch, long offset, int maxBytes) {
        seeks.put(partition, new Seek(offset, sentVersion + 1));
        unsentSeeks.put(
                partition,
                ForwardRead.Seek.newBuilder()
                        .setPartition(partition.toProto())
                        .setLeaderEpoch(leaderEpoch)
                        .setOffset(offset)
                        .setMaxBytes(maxBytes)
                        .build());
        flushSoon();
    }

    @Override
    public void remove(PartitionId partition) {
        seeks.remove(partition);
        unsentSeeks.remove(partition);
        unsentRemovals.add(partition);
        flushSoon();
    }

    @Override
    public void poll(int minBytes, int maxBytes, long maxWaitMs, Consumer<List<Fetched>> callback) {
        if (connection == null || !connection.equals(leader.connection())) {
            callback.accept(lose());
            return;
        }
        ForwardRead.Builder read = takeChanges()
                .setPoll(ForwardRead.Poll.newBuilder()
                        .setMinBytes(minBytes)
                        .setMaxBytes(Math.min(maxBytes, POLL_BYTES_MAX))
                        .setMaxWaitMs(maxWaitMs));
        pollsWaiting++;
        leader.call(ForwardRequest.newBuilder().setRead(read), Unpooled.EMPTY_BUFFER, maxWaitMs, (reply, body) -> {
            pollsWaiting--;
            callback.accept(reply.hasPolled() ? news(reply.getPolled(), body) : lose());
        });
    }

    @Override
    public void close() {
        seeks.clear();
        disconnect();
    }

    private List<Fetched> news(ForwardReply.Polled polled, ByteBuf body) {
        List<Fetched> news = new ArrayList<>(polled.getPartitionsCount());
        for (ForwardReply.Listed listed : polled.getPartitionsList()) {
            Fetched fetched = Replies.fetched(listed, body);
            Seek seek = seeks.get(fetched.partition());
            if (seek != null && seek.version <= polled.getVersion()) {
                news.add(fetched);
                continue;
            }
            // The answer crossed a seek or a removal. Only its offsets still hold, and they are not sent again.
            fetched.batches().release();
            if (seek != null && fetched.failure() == null) {
                news.add(Place.withoutBatches(fetched, seek.offset));
            }
        }
        return news;
    }

    private List<Fetched> lose() {
        disconnect();
        return seeks.keySet().stream()
                .map(partition -> Fetched.failed(partition, LOST))
                .toList();
    }

    private void disconnect() {
        if (connection != null) {
            connection.send(ForwardRequest.newBuilder().setCloseSubscription(id).build());
            connection = null;
        }
    }

    /** Changes ride with the next poll, unless one is waiting already. */
    private void flushSoon() {
        if (pollsWaiting > 0 && !flushDue) {
            flushDue = true;
            loop.execute(() -> {
                flushDue = false;
                if (connection != null && !(unsentSeeks.isEmpty() && unsentRemovals.isEmpty())) {
                    connection.send(
                            ForwardRequest.newBuilder().setRead(takeChanges()).build());
                }
            });
        }
    }

    private ForwardRead.Builder takeChanges() {
        ForwardRead.Builder read = ForwardRead.newBuilder()
                .setSubscription(id)
                .setVersion(++sentVersion)
                .addAllSeeks(unsentSeeks.values());
        unsentRemovals.forEach(partition -> read.addRemovals(partition.toProto()));
        unsentSeeks.clear();
        unsentRemovals.clear();
        return read;
    }
}
