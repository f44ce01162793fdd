package dev.millrace.client.internal.consume;

import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.cluster.ClusterView;
import dev.millrace.client.internal.cluster.Obstacles;
import dev.millrace.client.internal.transport.Backoff;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.Failure;
import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.Error;
import dev.millrace.proto.v1.Format;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.PartitionRecords;
import dev.millrace.proto.v1.Source;
import dev.millrace.proto.v1.SubscribeRequest;
import dev.millrace.proto.v1.SubscribeResponse;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The stream from one broker for the readings that it leads. A stream's set is fixed, so a change opens another. */
final class LeaderSubscription implements Transport.Listener<SubscribeResponse> {
    private static final int ANSWER_BYTES = 1 << 20;

    /** A new stream is answered at once, unless its logs are being repaired. So the patience doubles with each try. */
    private static final long LEAST_PATIENCE_MS = 2_000;

    private static final long MOST_PATIENCE_MS = 16_000;

    private final int nodeId;
    private final Transport transport;
    private final ClusterView cluster;
    private final Inbox inbox;
    private final BiConsumer<Reading, Error> onFailed;
    private final Map<TopicPartition, Reading> readings = new LinkedHashMap<>();
    private final Backoff backoff = new Backoff();

    private Transport.@Nullable Call<SubscribeRequest> call;
    private Transport.@Nullable Timer reopening;
    private boolean heard;
    private long patienceMs = LEAST_PATIENCE_MS;
    private long firstAnswerDueMs = Long.MAX_VALUE;

    /** {@code onFailed} hears of a reading that cannot go on, and removes it. */
    LeaderSubscription(
            int nodeId, Transport transport, ClusterView cluster, Inbox inbox, BiConsumer<Reading, Error> onFailed) {
        this.nodeId = nodeId;
        this.transport = transport;
        this.cluster = cluster;
        this.inbox = inbox;
        this.onFailed = onFailed;
    }

    void add(Reading reading) {
        readings.put(reading.partition(), reading);
        reopenAtOnce();
    }

    void remove(Reading reading) {
        if (readings.remove(reading.partition(), reading)) {
            reopenAtOnce();
        }
    }

    /** The inbox has room again. */
    void resume() {
        if (call != null) {
            call.resume();
        } else if (reopening == null) {
            open();
        }
    }

    /** Whether it has readings and has brought nothing since this was last asked. */
    boolean wasQuiet() {
        boolean quiet = !heard && !readings.isEmpty();
        heard = false;
        return quiet;
    }

    /** A stream that was never answered may be on a connection that died without a word, as in a power cut. */
    void checkForSilence() {
        if (call != null && transport.nowMs() >= firstAnswerDueMs) {
            patienceMs = Math.min(2 * patienceMs, MOST_PATIENCE_MS);
            transport.reconnect(cluster.addressOf(nodeId));
            reopenAtOnce();
        }
    }

    /** The old stream goes first: what it still brings is not for the new readings. */
    private void reopenAtOnce() {
        cancelCall();
        if (reopening != null) {
            reopening.cancel();
        }
        reopening = transport.schedule(0, this::open);
    }

    private void reopenLater() {
        if (reopening == null) {
            reopening = transport.schedule(backoff.nextMs(), this::open);
        }
    }

    private void cancelCall() {
        if (call != null) {
            call.cancel();
            call = null;
        }
    }

    private void open() {
        reopening = null;
        cancelCall();
        // Each new stream adds an answer to the inbox, so a full one puts this off until it has room.
        if (readings.isEmpty() || inbox.isFull()) {
            return;
        }
        var request =
                SubscribeRequest.newBuilder().setFormat(Format.FORMAT_BATCHES).setMaxBytes(ANSWER_BYTES);
        readings.values().forEach(reading -> request.addSources(source(reading)));
        call = transport.open(
                cluster.addressOf(nodeId), LogServiceGrpc.getSubscribeMethod(), Transport.NO_TIMEOUT, this);
        call.send(request.build());
        firstAnswerDueMs = transport.nowMs() + patienceMs;
    }

    /** It names no leader epoch, so a broker that has lost the lead forwards until the watch says where to go. */
    private static Source.Builder source(Reading reading) {
        var source = Source.newBuilder()
                .setTopic(reading.topic().name())
                .setTopicId(reading.topic().id())
                .setPartition(reading.partition().index());
        return reading.fetchOffset == Reading.START
                ? source.setEdge(Edge.EDGE_START)
                : source.setOffset(reading.fetchOffset).addAllHistory(reading.history);
    }

    @Override
    public void onAnswer(SubscribeResponse answer) {
        heard = true;
        firstAnswerDueMs = Long.MAX_VALUE;
        for (PartitionRecords news : answer.getPartitionsList()) {
            Reading reading = readings.get(new TopicPartition(news.getTopic(), news.getPartition()));
            if (reading != null) {
                receive(reading, news);
            }
        }
        if (call != null && inbox.isFull()) {
            call.pause();
        }
    }

    private void receive(Reading reading, PartitionRecords news) {
        if (news.hasError()) {
            fail(reading, news.getError());
            return;
        }
        patienceMs = LEAST_PATIENCE_MS;
        reading.highWatermark = news.getHighWatermark();
        if (news.getHistoryCount() > 0) {
            reading.history = news.getHistoryList();
        }
        if (news.getNextOffset() != reading.fetchOffset) {
            long offset = reading.fetchOffset == Reading.START ? news.getOffset() : reading.fetchOffset;
            cluster.meters().onFetched(news.getBatches().size());
            inbox.add(new Chunk(reading, news.getBatches(), offset, news.getNextOffset(), null));
            reading.fetchOffset = news.getNextOffset();
            if (reopening == null) {
                backoff.reset();
            }
        }
    }

    @Override
    public void onEnd(Error error) {
        call = null;
        // If a reopening is due, a partition has failed, and the stream ends with that one's error.
        if (reopening == null) {
            List.copyOf(readings.values()).forEach(reading -> fail(reading, error));
        }
    }

    private void fail(Reading reading, Error error) {
        if (!error.getRetriable()) {
            onFailed.accept(reading, error);
            return;
        }
        Failure failure = ApiErrors.toFailure(error);
        if (Obstacles.isSerious(failure)) {
            cluster.obstacles().report("read", reading.partition(), failure);
        }
        reopenLater();
    }
}
