package dev.millrace.kafka;

import dev.millrace.broker.Fetched;
import dev.millrace.broker.Logs;
import dev.millrace.broker.Subscription;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchRequestData.ForgottenTopic;
import org.jspecify.annotations.Nullable;

/**
 * A client's places in its partitions, kept in a subscription. Clients address topics by id or, in older versions, by
 * name; a name follows whichever topic bears it.
 */
final class FetchSession {
    /** The id of a session that serves one request, and is not kept. */
    static final int NO_ID = 0;

    /** A topic as the client addresses it: the name is empty, or the id is zero. */
    record TopicRef(String name, Uuid id) {}

    private static final class SessionTopic {
        final TopicRef ref;
        final Map<Integer, FetchPartition> places = new LinkedHashMap<>();
        UUID id;

        SessionTopic(TopicRef ref, UUID id) {
            this.ref = ref;
            this.id = id;
        }
    }

    private final int id;
    private final boolean usesTopicIds;
    private final Subscription subscription;
    private final Map<TopicRef, SessionTopic> topics = new HashMap<>();
    private final Map<UUID, SessionTopic> topicsById = new HashMap<>();

    /** Names that a poll found no topic for. They are looked up again with the next request. */
    private final Set<SessionTopic> missing = new LinkedHashSet<>();

    private int partitions;
    private int nextEpoch = 1;
    private long placeholders;

    FetchSession(int id, boolean usesTopicIds, Subscription subscription) {
        this.id = id;
        this.usesTopicIds = usesTopicIds;
        this.subscription = subscription;
    }

    int id() {
        return id;
    }

    boolean usesTopicIds() {
        return usesTopicIds;
    }

    int partitions() {
        return partitions;
    }

    /** Whether this is the epoch that the next request must carry. If so, it is used up. */
    boolean takeEpoch(int epoch) {
        if (epoch != nextEpoch) {
            return false;
        }
        nextEpoch = epoch == Integer.MAX_VALUE ? 1 : epoch + 1;
        return true;
    }

    /** Moves, adds and forgets the partitions that the request lists. */
    void update(FetchRequestData request, MetadataImage image) {
        missing.forEach(topic -> follow(topic, image));
        missing.clear();
        for (FetchTopic wanted : request.topics()) {
            if (!wanted.partitions().isEmpty()) {
                move(topic(new TopicRef(wanted.topic(), wanted.topicId()), image), wanted.partitions());
            }
        }
        for (ForgottenTopic forgotten : request.forgottenTopicsData()) {
            SessionTopic topic = topics.get(new TopicRef(forgotten.topic(), forgotten.topicId()));
            if (topic != null) {
                forget(topic, forgotten.partitions());
            }
        }
    }

    void poll(int minBytes, int maxBytes, long maxWaitMs, Consumer<List<Fetched>> callback) {
        subscription.poll(minBytes, maxBytes, partitions == 0 ? 0 : maxWaitMs, fetched -> {
            if (!usesTopicIds) {
                fetched.forEach(this::noteIfMissing);
            }
            callback.accept(fetched);
        });
    }

    /** How the client addresses a topic that a poll lists; null if it has been forgotten since. */
    @Nullable
    TopicRef refOf(UUID topicId) {
        SessionTopic topic = topicsById.get(topicId);
        return topic == null ? null : topic.ref;
    }

    /** The id that polls list the topic under; null if it is not in the session. */
    @Nullable
    UUID idOf(TopicRef ref) {
        SessionTopic topic = topics.get(ref);
        return topic == null ? null : topic.id;
    }

    void close() {
        subscription.close();
    }

    private SessionTopic topic(TopicRef ref, MetadataImage image) {
        SessionTopic topic = topics.get(ref);
        if (topic == null) {
            // No topic has a placeholder for its id, so polls report it unknown like any other.
            topic = new SessionTopic(ref, usesTopicIds ? Uuids.fromWire(ref.id()) : new UUID(0, --placeholders));
            topics.put(ref, topic);
            topicsById.put(topic.id, topic);
        }
        if (!usesTopicIds) {
            follow(topic, image);
        }
        return topic;
    }

    /** Moves a name's places to the topic that now bears it, if that is another. */
    private void follow(SessionTopic topic, MetadataImage image) {
        Topic current = image.topic(topic.ref.name());
        if (current == null || current.id().equals(topic.id)) {
            return;
        }
        topic.places.keySet().forEach(index -> subscription.remove(new PartitionId(topic.id, index)));
        topicsById.remove(topic.id);
        topic.id = current.id();
        topicsById.put(topic.id, topic);
        topic.places.values().forEach(place -> seek(topic, place));
    }

    private void move(SessionTopic topic, List<FetchPartition> places) {
        for (FetchPartition place : places) {
            if (topic.places.put(place.partition(), place) == null) {
                partitions++;
            }
            seek(topic, place);
        }
    }

    private void seek(SessionTopic topic, FetchPartition place) {
        subscription.seek(
                new PartitionId(topic.id, place.partition()),
                Math.max(Logs.ANY_LEADER_EPOCH, place.currentLeaderEpoch()),
                place.fetchOffset(),
                Math.max(0, place.partitionMaxBytes()));
    }

    private void forget(SessionTopic topic, List<Integer> indexes) {
        for (int index : indexes) {
            if (topic.places.remove(index) != null) {
                partitions--;
                subscription.remove(new PartitionId(topic.id, index));
            }
        }
        if (topic.places.isEmpty()) {
            topics.remove(topic.ref);
            topicsById.remove(topic.id);
            missing.remove(topic);
        }
    }

    private void noteIfMissing(Fetched fetched) {
        Failure failure = fetched.failure();
        if (failure != null && failure.code() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
            SessionTopic topic = topicsById.get(fetched.partition().topicId());
            if (topic != null) {
                missing.add(topic);
            }
        }
    }
}
