package dev.millrace.client;

import dev.millrace.client.internal.produce.Dispatcher;
import dev.millrace.client.internal.produce.ProducerSettings;
import dev.millrace.client.internal.produce.TopicBuffer;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.ErrorCode;
import dev.millrace.records.Codec;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Sends records. Safe for any thread, and best shared: more records make larger batches.
 *
 * <p>The records that one thread sends to one partition are written in that order, and retries neither repeat nor
 * reorder them. A record that fails does not stop later ones. Nothing is promised across partitions, and a record that
 * the application itself sends again is a new record.
 *
 * <p>Futures complete on the client's I/O thread, in order for each partition. What is chained to them must not wait.
 * Cancelling one does not withdraw its record.
 */
public final class Producer implements AutoCloseable {
    private final Session session;
    private final Dispatcher dispatcher;
    private final long maxBlockMs;
    private final Runnable closer = this::close;
    private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();
    private volatile boolean closed;

    private Producer(Session session, ProducerSettings settings, long maxBlockMs) {
        this.session = session;
        this.maxBlockMs = maxBlockMs;
        int spread = ThreadLocalRandom.current().nextInt();
        this.dispatcher = session.get(
                () -> new Dispatcher(session.transport, session.requests, session.cluster, settings, spread));
        session.closeWithClient(closer);
    }

    /** Short for {@code send(NewRecord.of(topic, key, value))}. */
    public CompletableFuture<Receipt> send(String topic, byte @Nullable [] key, byte @Nullable [] value) {
        return send(NewRecord.of(topic, key, value));
    }

    /**
     * Short for {@code send(topic.record(key, value))}.
     *
     * @throws IllegalArgumentException if a serializer fails
     */
    public <K, V> CompletableFuture<Receipt> send(TypedTopic<K, V> topic, @Nullable K key, @Nullable V value) {
        return send(topic.record(key, value));
    }

    /**
     * Copies the record into a batch. It waits only to look up a topic that is new to this producer, and for room in a
     * full buffer; on the I/O thread it fails instead. Every failure is a {@link MillraceException} in the future.
     *
     * @throws IllegalStateException if the producer is closed
     */
    public CompletableFuture<Receipt> send(NewRecord record) {
        if (closed) {
            throw new IllegalStateException("the producer is closed");
        }
        try {
            TopicBuffer topic = dispatcher.topic(record.topic());
            if (topic == null || !topic.canTake(record)) {
                topic = lookUp(record.topic());
            }
            long timestampMs =
                    record.timestampMs() == NewRecord.NOW ? System.currentTimeMillis() : record.timestampMs();
            return topic.append(record, timestampMs, session.transport.isOwnThread() ? 0 : maxBlockMs);
        } catch (MillraceException e) {
            session.cluster.meters().onWriteFailed(1, e.code());
            return CompletableFuture.failedFuture(e);
        } catch (InterruptedException e) {
            throw Session.interrupted();
        }
    }

    /** Looks the topic up, so a later {@code send} need not. Creates it if the cluster creates topics on first use. */
    public int partitionCount(String topic) {
        return lookUp(topic).partitionCount();
    }

    private TopicBuffer lookUp(String topic) {
        CompletableFuture<TopicBuffer> found = session.start(() -> dispatcher.lookUp(topic));
        if (session.transport.isOwnThread()) {
            throw MillraceException.of(
                    ErrorCode.TIMED_OUT.because("a callback cannot wait for topic '" + topic
                            + "' to be looked up; call partitionCount for it beforehand"),
                    false);
        }
        return session.await(found);
    }

    /** Waits until every record sent before the call has succeeded or failed. Only their futures say which. */
    public void flush() {
        session.requireMayBlock();
        session.await(dispatcher.flushed());
    }

    /** Takes no more records, and waits for those already sent: at most for the delivery time-out. */
    @Override
    public void close() {
        close(ChronoUnit.FOREVER.getDuration());
    }

    /** The same, but records that have no outcome after this long, or at an interrupt, fail as timed out. */
    public void close(Duration timeout) {
        long timeoutMs = Arguments.millis("the time-out", timeout, 0);
        if (stopped.isDone()) {
            return;
        }
        session.requireMayBlock();
        closed = true;
        session.transport.execute(() -> {
            Transport.Timer timer = session.transport.schedule(timeoutMs, this::stop);
            var unused = dispatcher
                    .flushed()
                    .thenRunAsync(this::stop, session.transport)
                    .thenRun(timer::cancel);
        });
        try {
            session.await(stopped);
        } catch (CancellationException interrupted) {
            session.transport.execute(this::stop);
        }
    }

    /** On the I/O thread. */
    private void stop() {
        dispatcher.close(ErrorCode.TIMED_OUT.because("the producer was closed before the record was delivered"));
        session.forget(closer);
        stopped.complete(true);
    }

    /** Each method throws {@link IllegalArgumentException} for a value out of range. */
    public static final class Builder {
        private final Session session;
        private Acks acks = Acks.ALL;
        private Codec codec = Codec.LZ4;
        private int batchBytes = 256 << 10;
        private int bufferBytes = 32 << 20;
        private long lingerMs = 5;
        private long maxBlockMs = 60_000;
        private long deliveryTimeoutMs = 120_000;

        Builder(Session session) {
            this.session = session;
        }

        /** {@link Acks#ALL} by default. */
        public Builder acks(Acks value) {
            acks = Objects.requireNonNull(value, "acks");
            return this;
        }

        /** LZ4 by default. Small batches, and those that would shrink by less than an eighth, go uncompressed. */
        public Builder codec(Codec value) {
            codec = Objects.requireNonNull(value, "codec");
            return this;
        }

        /** The size at which a batch is full, before compression; a larger record goes alone. 256 KiB by default. */
        public Builder batchBytes(int bytes) {
            batchBytes = Arguments.within("batchBytes", bytes, 1, ProducerSettings.MAX_BATCH_BYTES);
            return this;
        }

        /** The most to hold of records that have no outcome yet. 32 MiB by default. */
        public Builder bufferBytes(int bytes) {
            bufferBytes = Arguments.within("bufferBytes", bytes, 1 << 10, 1 << 30);
            return this;
        }

        /** How long batches may grow while their leader is busy. Nothing waits for an idle one. 5 ms by default. */
        public Builder linger(Duration duration) {
            lingerMs = Arguments.millis("linger", duration, 0);
            return this;
        }

        /** How long {@code send} waits for room in the buffer. A minute by default. */
        public Builder maxBlock(Duration duration) {
            maxBlockMs = Arguments.millis("maxBlock", duration, 0);
            return this;
        }

        /** How long a batch is tried, from when its first record was sent. Two minutes by default. */
        public Builder deliveryTimeout(Duration timeout) {
            deliveryTimeoutMs = Arguments.millis("deliveryTimeout", timeout, 1);
            return this;
        }

        /** Connects to nothing until it first sends. The producer closes with its client, if not before. */
        public Producer build() {
            if (lingerMs >= deliveryTimeoutMs) {
                throw new IllegalArgumentException("linger, " + lingerMs + " ms, must be shorter than deliveryTimeout, "
                        + deliveryTimeoutMs + " ms");
            }
            var settings = new ProducerSettings(acks, codec, batchBytes, bufferBytes, lingerMs, deliveryTimeoutMs);
            return new Producer(session, settings, maxBlockMs);
        }
    }
}
