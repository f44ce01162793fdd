package dev.millrace.grpc;

import dev.millrace.broker.Fetched;
import dev.millrace.broker.Subscription;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.v1.FetchRequest;
import dev.millrace.proto.v1.FetchResponse;
import dev.millrace.runtime.Text;
import dev.millrace.service.Service;
import java.util.List;

/** One {@code Fetch} call: a subscription that lasts for one answer. */
final class Fetch {
    /** The wait of each further poll while the partition's leader is being found. */
    private static final long REPOLL_MS = 20;

    private final Service service;
    private final FetchRequest request;
    private final Call<FetchResponse> call;
    private final PartitionId partition;
    private final boolean wantsBatches;
    private final int minBytes;
    private final int maxBytes;
    private final int maxRecords;
    private final long waitMs;
    private final long giveUpAtMs;
    private final Subscription subscription;
    private final Bookmark bookmark;

    Fetch(Service service, TopicLookup topics, FetchRequest request, Call<FetchResponse> call) {
        this.service = service;
        this.request = request;
        this.call = call;
        partition = BadRequest.unlessOk(topics.find(request.getTopic(), request.getTopicId(), request.getPartition()));
        wantsBatches = Fields.wantsBatches(request.getFormat());
        maxBytes = Fields.maxBytes(request.getMaxBytes());
        minBytes = Math.min(maxBytes, Fields.orDefault("min_bytes", request.getMinBytes(), 1));
        maxRecords = Fields.orDefault("max_records", request.getMaxRecords(), Integer.MAX_VALUE);
        waitMs = call.timeLeftMs(Fields.notNegative("max_wait_ms", request.getMaxWaitMs()));
        giveUpAtMs = service.loop().nowMs() + call.timeoutMs();
        int leaderEpoch = Fields.leaderEpoch(request.hasLeaderEpoch(), request.getLeaderEpoch());
        subscription = service.routedLogs().subscribe();
        bookmark = new Bookmark(
                new Bookmark.Reading(service, call, subscription, maxBytes), partition, leaderEpoch, call::fail);
    }

    void start() {
        call.onEnd(subscription::close);
        call.onStop(() -> call.fail(Call.STOPPING, false));
        bookmark.start(request.getOffset(), History.given(request.getHistoryList(), request.getOffset()));
        subscription.poll(minBytes, maxBytes, waitMs, this::polled);
    }

    private void polled(List<Fetched> news) {
        if (!news.isEmpty() && bookmark.accept(news.get(0))) {
            try (var delivery = new Delivery(news.get(0), request.getOffset())) {
                call.guarded(() -> answer(delivery));
            }
        } else if (service.loop().nowMs() >= giveUpAtMs) {
            call.fail(
                    ErrorCode.LEADER_NOT_AVAILABLE.because("partition " + partition.index() + " of topic "
                            + Text.quote(request.getTopic()) + " has no leader that answers"),
                    false);
        } else if (!call.isOver()) {
            subscription.poll(1, maxBytes, REPOLL_MS, this::polled);
        }
    }

    private void answer(Delivery delivery) {
        FetchResponse.Builder response = FetchResponse.newBuilder();
        if (wantsBatches) {
            response.setBatches(delivery.takeBatches());
        } else {
            delivery.takeRecords(maxBytes, maxRecords, true, response::addRecords);
        }
        bookmark.passed(delivery.fetched(), delivery.offset());
        call.finish(response.setNextOffset(delivery.offset())
                .addAllHistory(bookmark.history().steps())
                .setLogStart(delivery.fetched().logStart())
                .setHighWatermark(delivery.fetched().highWatermark())
                .build());
    }
}
