package dev.millrace.client;

import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.client.internal.consume.Fetcher;
import dev.millrace.client.internal.consume.Reading;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/**
 * Reads the committed records of the partitions that it is assigned, each partition in order. It is for one thread at
 * a time, though any may close it. It joins no group and stores no position: to go on later, keep {@link #position}
 * and {@link #seek} there.
 */
public final class Consumer implements AutoCloseable {
    /** How often a waiting poll looks to see whether the consumer has been closed. */
    private static final long CLOSE_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final Session session;
    private final Fetcher fetcher;
    private final int maxPollRecords;
    private final Runnable closer = this::close;
    private final Map<String, TopicView> topics = new HashMap<>();
    private final Map<TopicPartition, Reading> readings = new LinkedHashMap<>();
    /** Fetching starts at the next poll, so that an assignment followed by seeks fetches nothing in vain. */
    private final Map<TopicPartition, Reading> unstarted = new LinkedHashMap<>();

    private volatile boolean closed;

    private Consumer(Session session, int prefetchBytes, int maxPollRecords) {
        this.session = session;
        this.maxPollRecords = maxPollRecords;
        this.fetcher = session.get(() -> new Fetcher(session.transport, session.cluster, prefetchBytes));
        session.closeWithClient(closer);
    }

    /** The partitions that the topic has now. */
    public List<TopicPartition> partitionsOf(String topic) {
        return IntStream.range(0, lookUp(topic).partitionCount())
                .mapToObj(index -> new TopicPartition(topic, index))
                .toList();
    }

    /**
     * Replaces the assignment. A partition that stays keeps its position; a new one begins at its start, as does one
     * whose topic was deleted and made again.
     *
     * @throws MillraceException.UnknownTopic if one does not exist; the assignment is then unchanged
     */
    public void assign(Collection<TopicPartition> partitions) {
        requireOpen();
        Map<TopicPartition, TopicView> wanted = new LinkedHashMap<>();
        partitions.forEach(partition -> wanted.put(partition, topicOf(partition)));
        for (Reading reading : List.copyOf(readings.values())) {
            TopicPartition partition = reading.partition();
            if (wanted.get(partition) != reading.topic()) {
                reading.cancel();
                readings.remove(partition);
                unstarted.remove(partition);
                session.transport.execute(() -> fetcher.stop(partition));
            }
        }
        wanted.forEach((partition, topic) -> {
            if (!readings.containsKey(partition)) {
                read(new Reading(topic, partition.index(), Reading.START));
            }
        });
    }

    public List<TopicPartition> assignment() {
        return List.copyOf(readings.keySet());
    }

    /** The next poll reads from this offset, or fails if the partition does not reach it. */
    public void seek(TopicPartition partition, long offset) {
        Arguments.atLeast("the offset", offset, 0);
        restart(partition, offset);
    }

    public void seekToStart(Collection<TopicPartition> partitions) {
        assigned(partitions).forEach(partition -> restart(partition, Reading.START));
    }

    /** To the end as it is during this call: whatever is written after it returns is read. */
    public void seekToEnd(Collection<TopicPartition> partitions) {
        endOffsets(assigned(partitions)).forEach(this::restart);
    }

    /** To the first record stamped at or after the time, in milliseconds since 1970, or else to the end. */
    public void seekToTime(Collection<TopicPartition> partitions, long timeMs) {
        new Admin(session).offsetsAt(assigned(partitions), timeMs).await().forEach(this::restart);
    }

    /** The offset that the next poll reads from. It asks the cluster if that is still just "the start". */
    public long position(TopicPartition partition) {
        long position = readingOf(partition).position();
        return position != Reading.START
                ? position
                : Objects.requireNonNull(
                        new Admin(session).startOffsets(List.of(partition)).await().get(partition));
    }

    /** The offset after each partition's last committed record. They need not be assigned. */
    public Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> partitions) {
        return new Admin(session).endOffsets(partitions).await();
    }

    /**
     * The next records, as soon as there are any; none if the time passes first. Changes of leader and outages are
     * waited out, so an empty result does not mean that the end is reached: compare positions with end offsets.
     *
     * @throws MillraceException if a partition cannot go on: its position is out of range, its topic was deleted, its
     *     log has {@linkplain MillraceException.LogDiverged lost records} that were read, or a batch is damaged. Every
     *     poll then throws until that partition is sought in or is no longer assigned
     */
    public List<StoredRecord> poll(Duration timeout) {
        long leftNanos = TimeUnit.MILLISECONDS.toNanos(Arguments.millis("the time-out", timeout, 0));
        long deadlineNanos = System.nanoTime() + leftNanos;
        requireOpen();
        session.requireMayBlock();
        startReadings();
        try {
            List<StoredRecord> records;
            do {
                records = fetcher.inbox().take(maxPollRecords, Math.min(leftNanos, CLOSE_CHECK_NANOS));
                leftNanos = deadlineNanos - System.nanoTime();
            } while (records.isEmpty() && leftNanos > 0 && !closed);
            return records;
        } catch (InterruptedException e) {
            throw Session.interrupted();
        }
    }

    /** A poll that is waiting on another thread soon returns with nothing. */
    @Override
    public void close() {
        closed = true;
        session.forget(closer);
        session.transport.execute(fetcher::close);
    }

    private void startReadings() {
        if (!unstarted.isEmpty()) {
            List<Reading> starting = List.copyOf(unstarted.values());
            unstarted.clear();
            session.transport.execute(() -> {
                if (!closed) {
                    starting.forEach(fetcher::start);
                }
            });
        }
    }

    private void restart(TopicPartition partition, long offset) {
        Reading old = readingOf(partition);
        read(new Reading(topicOf(partition), partition.index(), offset));
        old.cancel();
    }

    private void read(Reading reading) {
        readings.put(reading.partition(), reading);
        unstarted.put(reading.partition(), reading);
    }

    private Collection<TopicPartition> assigned(Collection<TopicPartition> partitions) {
        partitions.forEach(this::readingOf);
        return partitions;
    }

    private Reading readingOf(TopicPartition partition) {
        requireOpen();
        Reading reading = readings.get(partition);
        if (reading == null) {
            throw new IllegalArgumentException(partition + " is not assigned to this consumer; call assign first");
        }
        return reading;
    }

    private TopicView topicOf(TopicPartition partition) {
        TopicView topic = topics.get(partition.topic());
        if (topic == null || topic.isDeleted() || partition.index() >= topic.partitionCount()) {
            topic = lookUp(partition.topic());
        }
        if (partition.index() >= topic.partitionCount()) {
            throw MillraceException.of(topic.lacks(partition.index()), false);
        }
        return topic;
    }

    private TopicView lookUp(String name) {
        TopicView topic = session.call(() -> session.cluster.lookUp(name, false));
        topics.put(name, topic);
        return topic;
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the consumer is closed");
        }
    }

    /** Each method throws {@link IllegalArgumentException} for a value out of range. */
    public static final class Builder {
        private final Session session;
        private int prefetchBytes = 16 << 20;
        private int maxPollRecords = 1_000;

        Builder(Session session) {
            this.session = session;
        }

        /** Fetching pauses while this much waits to be polled; each leader may add some 6 MiB. 16 MiB by default. */
        public Builder prefetchBytes(int bytes) {
            prefetchBytes = Arguments.within("prefetchBytes", bytes, 1, Integer.MAX_VALUE);
            return this;
        }

        /** The most records that one poll returns. 1,000 by default. */
        public Builder maxPollRecords(int records) {
            maxPollRecords = Arguments.within("maxPollRecords", records, 1, Integer.MAX_VALUE);
            return this;
        }

        public Consumer build() {
            return new Consumer(session, prefetchBytes, maxPollRecords);
        }
    }
}
