package dev.millrace.client.internal.group;

import dev.millrace.client.CommittedOffset;
import dev.millrace.client.MillraceException;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.meters.Meters;
import dev.millrace.client.internal.transport.Backoff;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.v1.Commit;
import dev.millrace.proto.v1.CommitResult;
import dev.millrace.proto.v1.ConsumeRequest;
import dev.millrace.proto.v1.Error;
import dev.millrace.proto.v1.PartitionError;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A member's commits that have no outcome yet. One request is under way at a time, and holds the latest offset that was
 * asked for in each partition. So a retry never carries an older offset than the request before it.
 */
final class Commits {
    private static final long NONE = 0;

    private final class Asked {
        final Map<Grant, CommittedOffset> offsets;
        final boolean evenIfStored;
        final long askedAtMs = transport.nowMs();
        final CompletableFuture<@Nullable Void> outcome = new CompletableFuture<>();
        Transport.Timer deadline = () -> {};
        long requestId = NONE;
        boolean mayHaveArrived;

        Asked(Map<Grant, CommittedOffset> offsets, boolean evenIfStored) {
            this.offsets = offsets;
            this.evenIfStored = evenIfStored;
        }
    }

    private final Transport transport;
    private final CoordinatorStream stream;
    private final Meters meters;
    private final long timeoutMs;
    private final Deque<Asked> queue = new ArrayDeque<>();
    private final Backoff backoff = new Backoff();

    private Map<Grant, CommittedOffset> underWay = Map.of();
    private long lastRequestId = NONE;
    private boolean backingOff;
    private String obstacle = "the group's coordinator did not answer";

    Commits(Transport transport, CoordinatorStream stream, Meters meters, long timeoutMs) {
        this.transport = transport;
        this.stream = stream;
        this.meters = meters;
        this.timeoutMs = timeoutMs;
    }

    /** Without {@code evenIfStored}, an offset that the group already has is left as it is, with its metadata. */
    CompletableFuture<@Nullable Void> add(Map<Grant, CommittedOffset> offsets, boolean evenIfStored) {
        var asked = new Asked(offsets, evenIfStored);
        queue.add(asked);
        asked.deadline = transport.schedule(
                timeoutMs,
                () -> fail(asked, ErrorCode.TIMED_OUT.because("no commit within " + timeoutMs + " ms: " + obstacle)));
        if (queue.size() == 1) { // Or else it goes when the one before it ends, or the stream is back.
            sendNext();
        }
        return asked.outcome;
    }

    /** Runs the task once all that has been asked so far has an outcome, good or bad. */
    void afterwards(Runnable task) {
        if (queue.isEmpty()) {
            task.run();
        } else {
            var unused = queue.getLast().outcome.whenComplete((done, failure) -> task.run());
        }
    }

    void sendNext() {
        if (queue.isEmpty() || !underWay.isEmpty() || backingOff) {
            return;
        }
        Map<Grant, CommittedOffset> latest = latestOffsets();
        if (latest.isEmpty()) {
            List.copyOf(queue).forEach(this::succeed);
        } else if (stream.isAnswered()) {
            send(latest);
        }
    }

    private void send(Map<Grant, CommittedOffset> offsets) {
        underWay = offsets;
        var request = Commit.newBuilder().setCommitId(++lastRequestId);
        underWay.forEach((grant, offset) -> {
            request.addOffsets(grant.toOffset(offset));
            grant.storedOffset = Grant.UNKNOWN;
        });
        queue.forEach(asked -> asked.requestId = lastRequestId);
        stream.send(ConsumeRequest.newBuilder().setCommit(request));
    }

    private Map<Grant, CommittedOffset> latestOffsets() {
        Map<Grant, CommittedOffset> latest = new LinkedHashMap<>();
        for (Asked asked : queue) {
            asked.offsets.forEach((grant, offset) -> {
                CommittedOffset before = latest.get(grant);
                if (asked.evenIfStored || offset.offset() != (before == null ? grant.storedOffset : before.offset())) {
                    latest.put(grant, offset);
                }
            });
        }
        return latest;
    }

    void onResult(CommitResult result) {
        if (underWay.isEmpty() || result.getCommitId() != lastRequestId) {
            return;
        }
        Map<TopicPartition, Error> errors = new HashMap<>();
        for (PartitionError each : result.getErrorsList()) {
            Failure failure = ApiErrors.toFailure(each.getError());
            if (each.getError().getRetriable() && failure.code() != ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
                retryLater(failure);
                return;
            }
            errors.put(new TopicPartition(each.getTopic(), each.getPartition()), each.getError());
        }
        backoff.reset();
        underWay.forEach((grant, offset) ->
                grant.storedOffset = errors.containsKey(grant.partition) ? Grant.UNKNOWN : offset.offset());
        underWay = Map.of();
        sent().forEach(asked -> settle(asked, errors));
        sendNext();
    }

    private void retryLater(Failure cause) {
        obstacle = cause.message();
        onUnanswered();
        backingOff = true;
        transport.schedule(backoff.nextMs(), () -> {
            backingOff = false;
            sendNext();
        });
    }

    /** The request that is under way, if any, may or may not take effect. */
    void onUnanswered() {
        sent().forEach(asked -> asked.mayHaveArrived = true);
        underWay = Map.of();
    }

    void failAll(Failure failure) {
        List.copyOf(queue).forEach(asked -> fail(asked, failure));
    }

    private List<Asked> sent() {
        return queue.stream().filter(asked -> asked.requestId != NONE).toList();
    }

    private void settle(Asked asked, Map<TopicPartition, Error> errors) {
        List<TopicPartition> refused = asked.offsets.keySet().stream()
                .map(grant -> grant.partition)
                .filter(errors::containsKey)
                .toList();
        if (refused.isEmpty()) {
            meters.onCommitted(transport.nowMs() - asked.askedAtMs);
            succeed(asked);
            return;
        }
        Failure cause = ApiErrors.toFailure(errors.getOrDefault(refused.get(0), Error.getDefaultInstance()));
        fail(
                asked,
                cause.code().because("cannot commit in " + refused.get(0) + ": " + cause.message()),
                asked.mayHaveArrived || refused.size() < asked.offsets.size());
    }

    private void succeed(Asked asked) {
        remove(asked);
        asked.outcome.complete(null);
    }

    private void fail(Asked asked, Failure failure) {
        fail(asked, failure, asked.requestId != NONE);
    }

    private void fail(Asked asked, Failure failure, boolean outcomeUnknown) {
        remove(asked);
        meters.onCommitFailed(failure.code());
        asked.outcome.completeExceptionally(MillraceException.of(failure, outcomeUnknown));
    }

    private void remove(Asked asked) {
        queue.remove(asked);
        asked.deadline.cancel();
    }
}
