package dev.millrace.client.internal.produce;

import dev.millrace.client.Acks;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.cluster.Obstacles;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.client.internal.transport.Backoff;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.v1.Append;
import dev.millrace.proto.v1.Appended;
import dev.millrace.proto.v1.CreateProducerIdResponse;
import dev.millrace.records.Batch;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Delivers one partition's batches once and in order.
 *
 * <p>A batch keeps its sequence through every retry, so the leader can tell a repeat from a gap. After a failure
 * nothing is sent until the other answers are in; then the window is sent again from its start. A batch that is given
 * up leaves a gap, so those after it start a new producer epoch, which also fences any copy still on its way.
 */
final class PartitionSender {
    /** A leader remembers the last five batches of each producer. */
    private static final int WINDOW_BATCHES = 5;
    /** With this many under way, a batch that is not full is better left to grow. */
    private static final int WINDOW_FOR_OPEN_BATCHES = 2;

    private final TopicView topic;
    private final TopicPartition partition;
    private final Dispatcher dispatcher;
    private final PartitionBuffer buffer;
    private final ArrayDeque<Delivery> window = new ArrayDeque<>(WINDOW_BATCHES);
    private final Backoff backoff = new Backoff();
    private volatile @Nullable LeaderStream leader;

    private long producerId = Batch.NO_PRODUCER;
    private short producerEpoch;
    private int nextSequence;
    /** The log holds a batch of this epoch. Until then a leader may not see a gap, so one batch goes at a time. */
    private boolean established;

    private boolean recovering;
    private Transport.@Nullable Timer retry;
    private @Nullable Failure lastFailure;

    PartitionSender(TopicView topic, int index, Dispatcher dispatcher, Semaphore memory, Compressor compressor) {
        this.topic = topic;
        this.partition = new TopicPartition(topic.name(), index);
        this.dispatcher = dispatcher;
        this.buffer = new PartitionBuffer(partition, dispatcher.transport(), memory, compressor, this::onBatchStarted);
        this.leader = dispatcher.streamTo(topic.leader(index));
    }

    /** Any thread. */
    PartitionBuffer buffer() {
        return buffer;
    }

    /** Any thread. */
    boolean hasLeader() {
        return leader != null;
    }

    /** On the caller's thread. A stream that is holding batches back will look again soon, so it need not be woken. */
    private void onBatchStarted(boolean full) {
        dispatcher.notice(this);
        LeaderStream stream = leader;
        if (full || stream == null || !stream.isHolding()) {
            dispatcher.wake();
        }
    }

    Append.Builder newAppend() {
        return Append.newBuilder().setTopic(topic.name()).setTopicId(topic.id()).setPartition(partition.index());
    }

    boolean isIdle() {
        return window.isEmpty() && buffer.batchCount() == 0;
    }

    boolean hasWaitedSince(long timeMs) {
        return window.isEmpty() ? leader == null : window.element().batch.createdMs() <= timeMs;
    }

    /** Has records that were sent at or before this time, and still wait. */
    boolean holdsRecordsSince(long timeMs) {
        return window.isEmpty()
                ? buffer.hasBatchCreatedBy(timeMs)
                : window.element().batch.createdMs() <= timeMs;
    }

    void reportTrouble() {
        dispatcher.obstacles().report("write to", partition, trouble());
    }

    /** Tells the leader's stream if there may be something to send. */
    void offer() {
        LeaderStream stream = leader;
        if (stream != null && !recovering) {
            int waiting = buffer.batchCount();
            if (firstUnsent() != null
                    || (waiting > 0 && window.size() < (waiting > 1 ? WINDOW_BATCHES : WINDOW_FOR_OPEN_BATCHES))) {
                stream.offer(this, waiting > 1);
            }
        }
    }

    /** The next batch for this stream to send, stamped; the stream sets its attempt before it asks again. */
    @Nullable
    Delivery next(LeaderStream stream) {
        if (stream != leader || recovering || !hasProducerId() || (!established && awaitsAnswer())) {
            return null;
        }
        Delivery next = firstUnsent();
        if (next == null) {
            PendingBatch batch =
                    window.size() < WINDOW_BATCHES ? buffer.poll(window.size() < WINDOW_FOR_OPEN_BATCHES) : null;
            if (batch == null) {
                return null;
            }
            next = new Delivery(this, batch);
            window.add(next);
        } else {
            dispatcher.meters().onRetried();
        }
        if (!next.stamped) {
            Batch batch = next.batch.seal();
            batch.stamp(producerId, producerEpoch, nextSequence);
            nextSequence = batch.nextSequence();
            next.stamped = true;
        }
        next.sentFirst = next == window.peek();
        next.failure = null;
        return next;
    }

    void onWritten(Delivery delivery, Appended written) {
        delivery.written = written;
        established = true;
        lastFailure = null;
        backoff.reset();
        advance();
    }

    void onFailed(Delivery delivery, Failure failure, boolean outcomeUnknown) {
        delivery.failure = failure;
        delivery.inDoubt |= outcomeUnknown;
        recovering = true;
        advance();
    }

    /** Does not wait for the old leader's answers: it may be frozen, and the new one knows a repeat. */
    void onLeaderChanged() {
        window.forEach(Delivery::abandon);
        leader = dispatcher.streamTo(topic.leader(partition.index()));
        lastFailure = null;
        backoff.reset();
        resume();
    }

    /** Gives up the batches that were started at or before this time. */
    void expire(long timeMs) {
        while (!window.isEmpty() && window.element().batch.createdMs() <= timeMs) {
            giveUp(timeout());
        }
        // Those in the window are older, so if any is left there, none of these is due.
        for (PendingBatch batch; window.isEmpty() && (batch = buffer.pollIfCreatedBy(timeMs)) != null; ) {
            fail(batch, timeout(), false);
        }
    }

    void close(Failure cause) {
        List<PendingBatch> unsent = buffer.close(cause);
        window.forEach(Delivery::abandon);
        while (!window.isEmpty()) {
            window.remove().finish(cause);
        }
        unsent.forEach(batch -> fail(batch, cause, false));
    }

    void succeed(Delivery delivery) {
        PendingBatch batch = delivery.batch;
        long latencyMs = dispatcher.transport().nowMs() - batch.createdMs();
        dispatcher.meters().onWritten(batch.recordCount(), batch.seal().sizeBytes(), latencyMs);
        batch.succeed(Objects.requireNonNull(delivery.written));
    }

    void fail(PendingBatch batch, Failure failure, boolean outcomeUnknown) {
        dispatcher.meters().onWriteFailed(batch.recordCount(), failure.code());
        batch.fail(failure, outcomeUnknown);
    }

    private void advance() {
        while (!window.isEmpty() && window.element().isWritten()) {
            succeed(window.remove());
        }
        if (!recovering) {
            offer();
        } else if (retry == null && !awaitsAnswer()) {
            recover();
        }
    }

    /** Only the first batch's failure counts: the others' may just follow from it. */
    private void recover() {
        Delivery first = window.peek();
        Failure failure = first == null ? null : first.failure;
        if (first == null || failure == null) {
            resume();
            return;
        }
        lastFailure = failure;
        if (Obstacles.isSerious(failure)) {
            reportTrouble();
        }
        boolean isGap = failure.code() == ErrorCode.OUT_OF_ORDER_SEQUENCE;
        if (failure.code().isRetriable() || (isGap && !first.sentFirst)) {
            retry = dispatcher.transport().schedule(backoff.nextMs(), this::resume);
        } else if (isGap && established && mayRenumber(first)) {
            // The log lacks an earlier batch, which only an earlier leader acknowledged, so it lacks these too.
            startEpoch();
        } else if (maySpareTheRest(first, failure)) {
            dispatcher.meters().onWriteFailed(failure.records().size(), failure.code());
            first.batch.leaveOut(failure);
            startEpoch();
        } else {
            giveUp(failure);
        }
    }

    /** Whether the batch was refused for only some of its records, and the others can still be written in order. */
    private boolean maySpareTheRest(Delivery first, Failure failure) {
        return !first.inDoubt
                && !failure.records().isEmpty()
                && failure.records().size() < first.batch.recordCount()
                && window.stream().noneMatch(Delivery::isWritten);
    }

    /** A gap may be a deposed leader's, while its successor holds the batch. Only weaker acks may risk a repeat. */
    private boolean mayRenumber(Delivery first) {
        return window.stream().noneMatch(Delivery::isWritten)
                && !(first.inDoubt && dispatcher.settings().acks() == Acks.ALL);
    }

    /** If the first batch may be in the log, so may those sent after it, and under a new epoch they could repeat. */
    private void giveUp(Failure failure) {
        window.forEach(Delivery::abandon);
        boolean inDoubt = window.element().inDoubt;
        do {
            window.remove().finish(failure);
        } while (inDoubt && window.stream().anyMatch(later -> later.inDoubt || later.isWritten()));
        startEpoch();
    }

    private void startEpoch() {
        if (producerEpoch == Short.MAX_VALUE) {
            dispatcher.producerIds().retire(producerId);
            producerId = Batch.NO_PRODUCER;
        } else {
            producerEpoch++;
        }
        nextSequence = 0;
        established = false;
        for (Delivery delivery : window) {
            delivery.stamped = false;
            delivery.inDoubt = false;
        }
        resume();
    }

    private void resume() {
        if (retry != null) {
            retry.cancel();
            retry = null;
        }
        recovering = false;
        advance();
        dispatcher.wake();
    }

    private boolean hasProducerId() {
        if (producerId == Batch.NO_PRODUCER) {
            CreateProducerIdResponse given = dispatcher.producerIds().get();
            if (given == null) {
                return false;
            }
            producerId = given.getProducerId();
            producerEpoch = (short) given.getProducerEpoch();
        }
        return true;
    }

    private @Nullable Delivery firstUnsent() {
        for (Delivery delivery : window) {
            if (delivery.attempt == null && !delivery.isWritten()) {
                return delivery;
            }
        }
        return null;
    }

    private boolean awaitsAnswer() {
        return window.stream().anyMatch(delivery -> delivery.attempt != null);
    }

    private Failure timeout() {
        return ErrorCode.TIMED_OUT.because("records for " + partition + " were not delivered within "
                + dispatcher.settings().deliveryTimeoutMs() + " ms: "
                + trouble().message());
    }

    private Failure trouble() {
        if (leader == null) {
            return TopicView.LEADERLESS;
        }
        if (producerId == Batch.NO_PRODUCER) {
            return ErrorCode.TIMED_OUT.because(dispatcher.producerIds().trouble());
        }
        return lastFailure == null ? ErrorCode.TIMED_OUT.because("its leader has not answered in time") : lastFailure;
    }
}
