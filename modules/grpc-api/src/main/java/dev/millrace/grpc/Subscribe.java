package dev.millrace.grpc;

import dev.millrace.broker.Logs;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.v1.Error;
import dev.millrace.proto.v1.PartitionRecords;
import dev.millrace.proto.v1.Source;
import dev.millrace.proto.v1.SubscribeRequest;
import dev.millrace.proto.v1.SubscribeResponse;
import dev.millrace.runtime.Text;
import dev.millrace.service.Service;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** One {@code Subscribe} call. It sends and polls only when the client has room. */
final class Subscribe {
    /** How long the first response waits for all partitions to find their starting offsets. The rest join later. */
    static final long START_MS = 200;

    private static final int DEFAULT_WAIT_MS = 500;

    private final Service service;
    private final TopicLookup topics;
    private final SubscribeRequest request;
    private final Call<SubscribeResponse> call;
    private final int minBytes;
    private final int maxBytes;
    private final int maxWaitMs;
    private final Feed feed;
    private final Set<PartitionId> unplaced = new HashSet<>();
    private final Queue<PartitionRecords> unsentErrors = new ArrayDeque<>();
    private @Nullable Error lastError;
    private boolean started;
    private boolean hasPolled;

    Subscribe(Service service, TopicLookup topics, SubscribeRequest request, Call<SubscribeResponse> call) {
        this.service = service;
        this.topics = topics;
        this.request = request;
        this.call = call;
        maxBytes = Fields.maxBytes(request.getMaxBytes());
        minBytes = Math.min(maxBytes, Fields.orDefault("min_bytes", request.getMinBytes(), 1));
        maxWaitMs = Fields.orDefault("max_wait_ms", request.getMaxWaitMs(), DEFAULT_WAIT_MS);
        var style = new Feed.Style(
                Fields.wantsBatches(request.getFormat()),
                Fields.orDefault("partition_max_bytes", request.getPartitionMaxBytes(), maxBytes),
                true);
        feed = new Feed(service, call, style, call::wakeSoon);
    }

    void start() {
        call.onEnd(feed::close);
        call.onRoom(this::advance);
        call.onStop(() -> call.fail(Call.STOPPING, false));
        BadRequest.unless(request.getSourcesCount() > 0, "sources is empty; give at least one");
        request.getSourcesList().forEach(this::add);
        service.loop().schedule(START_MS, () -> {
            started = true;
            call.wakeSoon();
        });
    }

    private void add(Source source) {
        BadRequest.unless(
                source.getHistoryCount() == 0 || (source.hasPartition() && source.hasOffset()),
                "a source with a history needs a partition and an offset");
        if (!source.hasPartition()) {
            Topic topic = BadRequest.unlessOk(topics.find(source.getTopic(), source.getTopicId()));
            for (int index = 0; index < topic.partitions().size(); index++) {
                add(source, new PartitionId(topic.id(), index));
            }
            return;
        }
        Result<PartitionId> partition = topics.find(source.getTopic(), source.getTopicId(), source.getPartition());
        if (partition.isOk()) {
            add(source, partition.value());
        } else {
            report(source.getTopic(), source.getPartition(), ApiErrors.toError(partition.failure(), false));
        }
    }

    private void add(Source source, PartitionId partition) {
        if (feed.contains(partition)) {
            throw new BadRequest("partition " + partition.index() + " of topic " + Text.quote(source.getTopic())
                    + " is among the sources twice");
        }
        int leaderEpoch = Fields.leaderEpoch(source.hasLeaderEpoch(), source.getLeaderEpoch());
        Bookmark bookmark = feed.add(source.getTopic(), partition, leaderEpoch, error -> {
            report(source.getTopic(), partition.index(), error);
            placed(partition);
        });
        unplaced.add(partition);
        LongConsumer startAt = offset -> {
            bookmark.start(offset, History.given(source.getHistoryList(), offset));
            placed(partition);
        };
        switch (source.getFromCase()) {
            case OFFSET -> startAt.accept(source.getOffset());
            case EDGE -> findEdge(bookmark, Fields.time(source.getEdge()), startAt);
            case TIME_MS -> findTimeOrEnd(bookmark, Fields.notNegative("time_ms", source.getTimeMs()), startAt);
            case FROM_NOT_SET -> findEdge(bookmark, Logs.EARLIEST, startAt);
        }
    }

    /** Whoever asks for the start means whatever is kept. One who asks for the end must hear of records that it missed. */
    private static void findEdge(Bookmark bookmark, long edge, LongConsumer onFound) {
        if (edge == Logs.EARLIEST) {
            bookmark.locate(() -> bookmark.find(edge, onFound));
        } else {
            bookmark.find(edge, onFound);
        }
    }

    /** Finds the end first, so that a record that is committed between the two look-ups cannot be skipped. */
    private static void findTimeOrEnd(Bookmark bookmark, long timeMs, LongConsumer onFound) {
        bookmark.find(Logs.LATEST, end -> bookmark.find(timeMs, offset -> onFound.accept(offset < 0 ? end : offset)));
    }

    private void placed(PartitionId partition) {
        if (unplaced.remove(partition) && unplaced.isEmpty()) {
            call.wakeSoon();
        }
    }

    private void report(String topic, int index, Error error) {
        lastError = error;
        unsentErrors.add(PartitionRecords.newBuilder()
                .setTopic(topic)
                .setPartition(index)
                .setError(error)
                .build());
        call.wakeSoon();
    }

    private void advance() {
        if (!(started || unplaced.isEmpty()) || !call.hasRoom()) {
            return;
        }
        if (hasUnsent()) {
            feed.sendSome(maxBytes, this::send);
        }
        if (hasUnsent()) {
            call.wakeSoon();
        } else if (feed.isEmpty()) {
            call.fail(Objects.requireNonNull(lastError));
        } else if (call.hasRoom()) {
            long waitMs = hasPolled ? maxWaitMs : 0;
            hasPolled = true;
            feed.poll(minBytes, maxBytes, waitMs);
        }
    }

    private boolean hasUnsent() {
        return feed.hasUnsent() || !unsentErrors.isEmpty();
    }

    private void send(List<Feed.Entry> entries) {
        SubscribeResponse.Builder response = SubscribeResponse.newBuilder();
        int errorBytes = 0;
        while (!unsentErrors.isEmpty() && errorBytes < Fields.DEFAULT_RESPONSE_BYTES) {
            errorBytes += unsentErrors.element().getSerializedSize();
            response.addPartitions(unsentErrors.remove());
        }
        entries.forEach(entry -> response.addPartitions(entry.records()));
        call.send(response.build());
    }
}
