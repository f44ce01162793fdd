package dev.millrace.client;

import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.client.internal.consume.Reading;
import dev.millrace.client.internal.consume.Readings;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a {@link Consumer} and a {@link GroupConsumer} have in common: they read the committed records of the partitions
 * that they are assigned, each partition in order. No order between partitions is promised.
 *
 * <p>A reader is for one thread at a time, except where a method says otherwise. A method throws {@link
 * IllegalArgumentException} for a partition that is not assigned, and {@link IllegalStateException} after {@link #close},
 * on the client's I/O thread, or while another thread is in {@link GroupConsumer#run}.
 */
public abstract sealed class PartitionReader implements AutoCloseable permits Consumer, GroupConsumer {
    static final int DEFAULT_PREFETCH_BYTES = 16 << 20;
    static final int DEFAULT_POLL_RECORDS = 1_000;

    private static final Logger log = LoggerFactory.getLogger(PartitionReader.class);

    final Session session;
    final Readings readings;

    /** Rung whenever a waiting poll should look again. */
    private final Semaphore bell = new Semaphore(0);

    private final int maxPollRecords;
    private final AtomicBoolean woken = new AtomicBoolean();
    private volatile boolean closed;

    PartitionReader(Session session, int prefetchBytes, int maxPollRecords) {
        this.session = session;
        this.maxPollRecords = maxPollRecords;
        this.readings = session.get(() -> new Readings(session.transport, session.cluster, prefetchBytes, this::ring));
    }

    /** What is there now, perhaps nothing. */
    abstract List<StoredRecord> take(int maxRecords);

    /** The longest between two takes of one poll. */
    abstract long longestWaitMs();

    /** The topic in which a seek reads on. */
    abstract TopicView topicOf(TopicPartition partition);

    abstract void move(Reading reading);

    /**
     * The next records, as soon as there are any; none if the time passes first, or on a {@link #wakeUp}. Changes of
     * leader and outages are waited out, so an empty result does not mean that the end is reached.
     *
     * @throws MillraceException if a partition cannot go on: a batch is damaged, its position is out of range, its log
     *     has {@linkplain MillraceException.LogDiverged lost records} that were read, or its topic was deleted. Every
     *     poll then throws until that partition is sought in, paused or no longer assigned. A group consumer gets past
     *     {@linkplain GroupConsumerBuilder#failOnLoss most of these} by itself, but throws if its group refuses it
     */
    public List<StoredRecord> poll(Duration timeout) {
        return askInTurn(() -> {
            long timeoutMs = Arguments.millis("the time-out", timeout, 0);
            requireMayPoll();
            return await(maxPollRecords, timeoutMs);
        });
    }

    final List<StoredRecord> await(int maxRecords, long timeoutMs) {
        if (Thread.interrupted()) {
            throw Session.interrupted();
        }
        List<StoredRecord> records = closed ? List.of() : take(maxRecords);
        if (!records.isEmpty()) {
            return records;
        }
        long deadlineNanos = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(timeoutMs);
        while (records.isEmpty() && !woken.getAndSet(false) && !closed) {
            long leftNanos = deadlineNanos - System.nanoTime();
            if (leftNanos <= 0) {
                break;
            }
            try {
                var unused = bell.tryAcquire(
                        Math.min(leftNanos, TimeUnit.MILLISECONDS.toNanos(longestWaitMs())), TimeUnit.NANOSECONDS);
            } catch (InterruptedException e) {
                throw Session.interrupted();
            }
            bell.drainPermits();
            records = closed ? records : take(maxRecords);
        }
        return records;
    }

    /** From any thread. The poll that is waiting, or else the next that would wait, returns at once. */
    public void wakeUp() {
        woken.set(true);
        ring();
    }

    /** The partitions that it reads now, paused ones too. */
    public List<TopicPartition> assignment() {
        return askInTurn(readings::partitions);
    }

    /** The next poll reads from this offset, or fails if the partition does not reach it. */
    public void seek(TopicPartition partition, long offset) {
        seek(partition, CommittedOffset.at(offset));
    }

    /** The same for a place that was stored. If it has a leader epoch, a poll finds out whether the log was cut since. */
    public void seek(TopicPartition partition, CommittedOffset place) {
        inTurn(() -> {
            requireAssigned(List.of(partition));
            move(new Reading(topicOf(partition), partition.index(), place));
        });
    }

    /** To the first record that is still kept. */
    public abstract void seekToStart(Collection<TopicPartition> partitions);

    /** To the end as it is during this call: whatever is written after it returns is read. */
    public void seekToEnd(Collection<TopicPartition> partitions) {
        inTurn(() -> {
            requireAssigned(partitions);
            endOffsets(partitions).forEach(this::seek);
        });
    }

    /** To the first record stamped at or after the time, in milliseconds since 1970, or else to the end. */
    public void seekToTime(Collection<TopicPartition> partitions, long timeMs) {
        inTurn(() -> {
            requireAssigned(partitions);
            new Admin(session).offsetsAt(partitions, timeMs).await().forEach(this::seek);
        });
    }

    /** The offset that the next poll reads from. It asks the cluster if that is still just "the start". */
    public long position(TopicPartition partition) {
        return askInTurn(() -> {
            requireOpen();
            long position = readings.get(partition).position();
            return position != Reading.START
                    ? position
                    : Objects.requireNonNull(startOffsets(List.of(partition)).get(partition));
        });
    }

    /**
     * How far the position is behind the partition's end, as its leader last told of it; empty until the first fetch
     * after an assignment or a seek. It asks nobody, so it is too low while fetching waits, for a pause or for a slow
     * application. {@link #endOffsets} is up to date.
     */
    public OptionalLong lag(TopicPartition partition) {
        return askInTurn(() -> {
            requireOpen();
            return readings.get(partition).lag();
        });
    }

    /** From any thread. The offset after each partition's last committed record. They need not be assigned. */
    public Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> partitions) {
        return new Admin(session).endOffsets(partitions).await();
    }

    final Map<TopicPartition, Long> startOffsets(Collection<TopicPartition> partitions) {
        return new Admin(session).startOffsets(partitions).await();
    }

    /** Polls leave these out until they are resumed. A seek keeps a pause; losing the partition ends it. */
    public void pause(Collection<TopicPartition> partitions) {
        inTurn(() -> {
            requireAssigned(partitions);
            partitions.forEach(readings::pause);
        });
    }

    /** Polls go on where these were paused. */
    public void resume(Collection<TopicPartition> partitions) {
        inTurn(() -> {
            requireAssigned(partitions);
            partitions.forEach(readings::resume);
        });
    }

    /** The assigned partitions that are paused. */
    public List<TopicPartition> paused() {
        return askInTurn(() -> readings.partitions().stream()
                .filter(partition -> readings.get(partition).isPaused())
                .toList());
    }

    /** From any thread. A poll that is waiting returns with nothing. */
    @Override
    public abstract void close();

    /** Does all of closing that does not wait for the cluster. It may be called again. */
    abstract void beginClosing();

    /** Members that leave together are not handed each other's partitions, and wait for the cluster only once. */
    static void closeTogether(List<PartitionReader> readers) {
        readers.forEach(PartitionReader::markClosed);
        // A handler's own consumer goes first, or two handlers that close the client would wait for each other.
        List<PartitionReader> ownFirst = readers.stream()
                .sorted(Comparator.comparing(reader -> !Thread.holdsLock(reader)))
                .toList();
        for (PartitionReader reader : ownFirst) {
            try {
                reader.beginClosing();
            } catch (RuntimeException e) {
                log.error("A consumer's callback failed as its client closed", e);
            }
        }
        readers.forEach(PartitionReader::close);
    }

    /** Runs the call once no other thread is using the reader. */
    final void inTurn(Runnable call) {
        requireMayWaitForTurn();
        synchronized (this) {
            call.run();
        }
    }

    final <T> T askInTurn(Supplier<T> call) {
        requireMayWaitForTurn();
        synchronized (this) {
            return call.get();
        }
    }

    /** The thread whose turn it is may itself be waiting for the I/O thread. */
    void requireMayWaitForTurn() {
        session.requireMayBlock();
    }

    void requireMayClose() {
        session.requireMayBlock();
    }

    /** For when the reader is whole. */
    final void closeWithClient() {
        session.readers.add(this);
    }

    final void markClosed() {
        closed = true;
        ring();
    }

    final void ring() {
        if (bell.availablePermits() == 0) {
            bell.release();
        }
    }

    final void requireAssigned(Collection<TopicPartition> partitions) {
        requireOpen();
        partitions.forEach(readings::get);
    }

    final boolean isClosed() {
        return closed;
    }

    boolean isUsable() {
        return !closed;
    }

    void requireMayPoll() {
        requireOpen();
    }

    final void requireOpen() {
        if (!isUsable()) {
            throw new IllegalStateException("the consumer is closed");
        }
    }
}
