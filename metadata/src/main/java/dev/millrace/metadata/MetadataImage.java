package dev.millrace.metadata;

import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.Collection;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;
import org.pcollections.PSortedMap;
import org.pcollections.TreePMap;

/**
 * The cluster as of one point in the metadata log. Successive images share structure.
 *
 * @param end the image reflects every entry below this offset
 */
public record MetadataImage(
        long end,
        PSortedMap<Integer, Registration> brokers,
        PMap<UUID, Topic> topicsById,
        PSortedMap<String, Topic> topicsByName,
        ClusterSettings settings,
        long nextProducerId) {
    public static final MetadataImage EMPTY =
            new MetadataImage(0, TreePMap.empty(), HashTreePMap.empty(), TreePMap.empty(), ClusterSettings.NONE, 0);

    public @Nullable Registration broker(int nodeId) {
        return brokers.get(nodeId);
    }

    /** The broker, if it has ever registered. */
    public Result<Registration> registered(int nodeId) {
        Registration broker = broker(nodeId);
        return broker == null
                ? ErrorCode.INVALID_REQUEST
                        .because("There is no broker " + nodeId + "; the cluster has " + brokers.keySet())
                        .asResult()
                : Result.ok(broker);
    }

    public @Nullable Topic topic(String name) {
        return topicsByName.get(name);
    }

    public @Nullable Topic topic(UUID id) {
        return topicsById.get(id);
    }

    /** In order of name. */
    public Collection<Topic> topics() {
        return topicsByName.values();
    }

    public @Nullable PartitionState partition(PartitionId id) {
        Topic topic = topic(id.topicId());
        return topic == null ? null : topic.partition(id.index());
    }

    /** The partition, if it exists and is in the caller's leader epoch. A negative epoch is not checked. */
    public Result<PartitionState> partition(PartitionId id, int leaderEpoch) {
        Topic topic = topic(id.topicId());
        if (topic == null) {
            return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                    .because("no topic has the id " + id.topicId() + "; it may have been deleted")
                    .asResult();
        }
        PartitionState state = topic.partition(id.index());
        if (state == null) {
            return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                    .because("topic " + topic.name() + " has no partition " + id.index() + "; it has "
                            + topic.partitions().size())
                    .asResult();
        }
        if (leaderEpoch >= 0 && leaderEpoch != state.leaderEpoch()) {
            ErrorCode code =
                    leaderEpoch < state.leaderEpoch() ? ErrorCode.FENCED_LEADER_EPOCH : ErrorCode.UNKNOWN_LEADER_EPOCH;
            return code.because("partition " + id.index() + " of " + topic.name() + " is in leader epoch "
                            + state.leaderEpoch() + ", not " + leaderEpoch + "; refresh the metadata")
                    .asResult();
        }
        return Result.ok(state);
    }

    /** With the broker added, or in place of its earlier registration. */
    public MetadataImage with(Registration broker) {
        return new MetadataImage(
                end, brokers.plus(broker.nodeId(), broker), topicsById, topicsByName, settings, nextProducerId);
    }

    /** With the topic added, or in place of its earlier state. */
    public MetadataImage with(Topic topic) {
        return withTopics(topicsById.plus(topic.id(), topic), topicsByName.plus(topic.name(), topic));
    }

    public MetadataImage without(Topic topic) {
        return withTopics(topicsById.minus(topic.id()), topicsByName.minus(topic.name()));
    }

    public MetadataImage withEnd(long offset) {
        return new MetadataImage(offset, brokers, topicsById, topicsByName, settings, nextProducerId);
    }

    /** Leaves the topics' own copies as they are. */
    public MetadataImage with(ClusterSettings next) {
        return new MetadataImage(end, brokers, topicsById, topicsByName, next, nextProducerId);
    }

    public MetadataImage withNextProducerId(long id) {
        return new MetadataImage(end, brokers, topicsById, topicsByName, settings, id);
    }

    private MetadataImage withTopics(PMap<UUID, Topic> byId, PSortedMap<String, Topic> byName) {
        return new MetadataImage(end, brokers, byId, byName, settings, nextProducerId);
    }
}
