package dev.millrace.client;

import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.client.internal.consume.Reading;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Reads the partitions that the application assigns to it. It joins no group and stores no position: to go on later, keep
 * {@link #position} and {@link #seek} there, or use a {@link GroupConsumer}.
 */
public final class Consumer extends PartitionReader {
    private final Map<String, TopicView> topics = new HashMap<>();

    private Consumer(Session session, int prefetchBytes, int maxPollRecords) {
        super(session, prefetchBytes, maxPollRecords);
        closeWithClient();
    }

    /** The partitions that the topic has now. */
    public List<TopicPartition> partitionsOf(String topic) {
        return askInTurn(() -> IntStream.range(0, lookUp(topic).partitionCount())
                .mapToObj(index -> new TopicPartition(topic, index))
                .toList());
    }

    /**
     * Replaces the assignment. A partition that stays keeps its position; a new one begins at its start, as does one
     * whose topic was deleted and made again.
     *
     * @throws MillraceException.UnknownTopic if one does not exist; the assignment is then unchanged
     */
    public void assign(Collection<TopicPartition> partitions) {
        inTurn(() -> {
            requireOpen();
            Map<TopicPartition, TopicView> wanted = new LinkedHashMap<>();
            partitions.forEach(partition -> wanted.put(partition, topicOf(partition)));
            for (TopicPartition partition : readings.partitions()) {
                if (wanted.get(partition) != readings.get(partition).topic()) {
                    readings.drop(partition);
                }
            }
            wanted.forEach((partition, topic) -> {
                if (!readings.has(partition)) {
                    move(new Reading(topic, partition.index(), Reading.START));
                }
            });
        });
    }

    @Override
    public void seekToStart(Collection<TopicPartition> partitions) {
        inTurn(() -> {
            requireAssigned(partitions);
            partitions.forEach(partition -> move(new Reading(topicOf(partition), partition.index(), Reading.START)));
        });
    }

    @Override
    public void close() {
        beginClosing();
        session.readers.remove(this);
    }

    @Override
    void beginClosing() {
        markClosed();
        readings.close();
    }

    @Override
    List<StoredRecord> take(int maxRecords) {
        return readings.take(maxRecords);
    }

    @Override
    long longestWaitMs() {
        return Long.MAX_VALUE;
    }

    @Override
    void move(Reading reading) {
        readings.read(reading);
    }

    @Override
    TopicView topicOf(TopicPartition partition) {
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

    /** Each method throws {@link IllegalArgumentException} for a value out of range. */
    public static final class Builder {
        private final Session session;
        private int prefetchBytes = DEFAULT_PREFETCH_BYTES;
        private int maxPollRecords = DEFAULT_POLL_RECORDS;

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

        /** A new consumer each time, with nothing assigned. */
        public Consumer build() {
            return new Consumer(session, prefetchBytes, maxPollRecords);
        }
    }
}
