package dev.millrace.grpc;

import dev.millrace.broker.Fetched;
import dev.millrace.broker.Logs;
import dev.millrace.broker.Subscription;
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
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** One {@code Subscribe} call. It polls only when all that the last poll brought has gone, and the client has room. */
final class Subscribe {
    private static final int DEFAULT_WAIT_MS = 500;

    /** How long the first poll waits for all partitions to find their starting offsets. The rest join later. */
    private static final long START_MS = 200;

    /** The most that a partition's entry takes in a response besides its topic's name and its records. */
    private static final int ENTRY_BYTES = 64;

    private static final int HISTORY_STEP_BYTES = 18;

    private static final class Reader {
        final String topic;
        final Bookmark bookmark;
        History sentHistory = History.NONE;

        Reader(String topic, Bookmark bookmark) {
            this.topic = topic;
            this.bookmark = bookmark;
        }
    }

    private record Unsent(Reader reader, Delivery delivery) {}

    private final Service service;
    private final TopicLookup topics;
    private final SubscribeRequest request;
    private final Call<SubscribeResponse> call;
    private final boolean wantsBatches;
    private final int minBytes;
    private final int maxBytes;
    private final int partitionMaxBytes;
    private final int maxWaitMs;
    private final Subscription subscription;
    private final Bookmark.Reading reading;
    private final Map<PartitionId, Reader> readers = new HashMap<>();
    private final Queue<Unsent> unsent = new ArrayDeque<>();
    private final Queue<PartitionRecords> unsentErrors = new ArrayDeque<>();
    private @Nullable Error lastError;

    /** Readers that have no offset yet, and one more while sources are being added. */
    private int unplaced = 1;

    private boolean started;
    private boolean polling;
    private boolean hasPolled;

    Subscribe(Service service, TopicLookup topics, SubscribeRequest request, Call<SubscribeResponse> call) {
        this.service = service;
        this.topics = topics;
        this.request = request;
        this.call = call;
        wantsBatches = Fields.wantsBatches(request.getFormat());
        maxBytes = Fields.maxBytes(request.getMaxBytes());
        minBytes = Math.min(maxBytes, Fields.orDefault("min_bytes", request.getMinBytes(), 1));
        partitionMaxBytes = Fields.orDefault("partition_max_bytes", request.getPartitionMaxBytes(), maxBytes);
        maxWaitMs = Fields.orDefault("max_wait_ms", request.getMaxWaitMs(), DEFAULT_WAIT_MS);
        subscription = service.routedLogs().subscribe();
        reading = new Bookmark.Reading(service, call, subscription, partitionMaxBytes);
    }

    void start() {
        call.onEnd(this::release);
        call.onRoom(this::advance);
        call.onStop(() -> call.fail(Call.STOPPING, false));
        BadRequest.unless(request.getSourcesCount() > 0, "sources is empty; give at least one");
        request.getSourcesList().forEach(this::add);
        service.loop().schedule(START_MS, this::begin);
        placed();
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
            report(
                    source.getTopic(),
                    new PartitionId(new UUID(0, 0), source.getPartition()),
                    ApiErrors.toError(partition.failure(), false));
        }
    }

    private void add(Source source, PartitionId partition) {
        var bookmark = new Bookmark(
                reading,
                partition,
                Fields.leaderEpoch(source.hasLeaderEpoch(), source.getLeaderEpoch()),
                error -> report(source.getTopic(), partition, error));
        var reader = new Reader(source.getTopic(), bookmark);
        if (readers.put(partition, reader) != null) {
            throw new BadRequest("partition " + partition.index() + " of topic " + Text.quote(source.getTopic())
                    + " is among the sources twice");
        }
        unplaced++;
        LongConsumer startAt = offset -> {
            bookmark.start(offset, History.given(source.getHistoryList(), offset));
            placed();
        };
        switch (source.getFromCase()) {
            case OFFSET -> startAt.accept(source.getOffset());
            case EDGE -> find(reader, Fields.time(source.getEdge()), startAt);
            case TIME_MS -> findTimeOrEnd(reader, Fields.notNegative("time_ms", source.getTimeMs()), startAt);
            case FROM_NOT_SET -> find(reader, Logs.EARLIEST, startAt);
        }
    }

    /** Finds the end first, so that a record that is committed between the two look-ups cannot be skipped. */
    private void findTimeOrEnd(Reader reader, long timeMs, LongConsumer onFound) {
        find(reader, Logs.LATEST, end -> find(reader, timeMs, offset -> onFound.accept(offset < 0 ? end : offset)));
    }

    private void find(Reader reader, long timeMs, LongConsumer onFound) {
        service.routedLogs()
                .findOffset(
                        reader.bookmark.partition,
                        reader.bookmark.callerEpoch,
                        timeMs,
                        found -> call.guarded(() -> {
                            if (found.isOk()) {
                                onFound.accept(found.value().offset());
                            } else if (!reader.bookmark.waitsOut(
                                    found.failure(), () -> find(reader, timeMs, onFound))) {
                                report(
                                        reader.topic,
                                        reader.bookmark.partition,
                                        ApiErrors.toError(found.failure(), false));
                                placed();
                            }
                        }));
    }

    private void placed() {
        if (--unplaced == 0) {
            begin();
        }
    }

    private void begin() {
        started = true;
        advanceSoon();
    }

    private void report(String topic, PartitionId partition, Error error) {
        lastError = error;
        readers.remove(partition);
        unsentErrors.add(PartitionRecords.newBuilder()
                .setTopic(topic)
                .setPartition(partition.index())
                .setError(error)
                .build());
        advanceSoon();
    }

    /** In a later turn: a reader that is catching up must not keep the loop to itself. */
    private void advanceSoon() {
        service.loop().execute(() -> call.guarded(this::advance));
    }

    private void advance() {
        if (!started || !call.hasRoom()) {
            return;
        }
        if (hasUnsent()) {
            sendSome();
        }
        if (hasUnsent()) {
            advanceSoon();
        } else if (readers.isEmpty()) {
            call.fail(Objects.requireNonNull(lastError));
        } else if (!polling && call.hasRoom()) {
            polling = true;
            long waitMs = hasPolled ? maxWaitMs : 0;
            hasPolled = true;
            subscription.poll(minBytes, maxBytes, waitMs, this::polled);
        }
    }

    private boolean hasUnsent() {
        return !unsent.isEmpty() || !unsentErrors.isEmpty();
    }

    private void polled(List<Fetched> news) {
        polling = false;
        for (Fetched fetched : news) {
            Reader reader = readers.get(fetched.partition());
            if (reader == null || !reader.bookmark.accept(fetched)) {
                fetched.batches().release();
                continue;
            }
            unsent.add(new Unsent(reader, new Delivery(fetched, reader.bookmark.offset())));
            if (fetched.nextOffset() > reader.bookmark.offset()) {
                reader.bookmark.seek(fetched.nextOffset());
            }
        }
        advanceSoon();
    }

    /** Sends one response. A poll's worth can take several, since records grow as they are decompressed. */
    private void sendSome() {
        SubscribeResponse.Builder response = SubscribeResponse.newBuilder();
        List<Delivery> finished = new ArrayList<>();
        try {
            int roomBytes = maxBytes;
            int entryBytes = 0;
            while (!unsentErrors.isEmpty() && entryBytes < Fields.DEFAULT_RESPONSE_BYTES) {
                entryBytes += unsentErrors.element().getSerializedSize();
                response.addPartitions(unsentErrors.remove());
            }
            while (!unsent.isEmpty() && entryBytes < Fields.DEFAULT_RESPONSE_BYTES) {
                Delivery delivery = unsent.element().delivery;
                int neededBytes =
                        wantsBatches ? delivery.fetched().batches().readableBytes() : delivery.nextRecordBytes();
                if (neededBytes > roomBytes && roomBytes < maxBytes) {
                    break;
                }
                PartitionRecords.Builder entry = response.addPartitionsBuilder();
                roomBytes -= fill(entry, unsent.element().reader, delivery, roomBytes);
                entryBytes += ENTRY_BYTES + entry.getTopic().length() + entry.getHistoryCount() * HISTORY_STEP_BYTES;
                if (!wantsBatches && delivery.nextRecordBytes() > 0) {
                    break;
                }
                finished.add(unsent.remove().delivery);
            }
            call.send(response.build());
        } finally {
            finished.forEach(Delivery::close);
        }
    }

    /** Answers with the size of the records that it put in. */
    private int fill(PartitionRecords.Builder entry, Reader reader, Delivery delivery, int roomBytes) {
        Fetched fetched = delivery.fetched();
        entry.setTopic(reader.topic).setPartition(fetched.partition().index());
        entry.setOffset(delivery.offset()).setLogStart(fetched.logStart()).setHighWatermark(fetched.highWatermark());
        int sizeBytes = wantsBatches
                ? entry.setBatches(delivery.takeBatches()).getBatches().size()
                : delivery.takeRecords(
                        Math.min(roomBytes, partitionMaxBytes), Integer.MAX_VALUE, true, entry::addRecords);
        entry.setNextOffset(delivery.offset());
        reader.bookmark.passed(fetched, delivery.offset());
        if (!reader.sentHistory.equals(reader.bookmark.history())) {
            reader.sentHistory = reader.bookmark.history();
            entry.addAllHistory(reader.sentHistory.steps());
        }
        return sizeBytes;
    }

    private void release() {
        readers.clear();
        subscription.close();
        unsent.forEach(waiting -> waiting.delivery.close());
        unsent.clear();
    }
}
