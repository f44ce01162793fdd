package dev.millrace.metadata.state;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Registration;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.metadata.BrokerRegistered;
import dev.millrace.proto.metadata.BrokerSettingsSet;
import dev.millrace.proto.metadata.CallAnswered;
import dev.millrace.proto.metadata.DiskChanged;
import dev.millrace.proto.metadata.MetadataRecord;
import dev.millrace.proto.metadata.NodeDefaultsSet;
import dev.millrace.proto.metadata.PartitionChanged;
import dev.millrace.proto.metadata.PartitionData;
import dev.millrace.proto.metadata.PartitionsAdded;
import dev.millrace.proto.metadata.StandingChanged;
import dev.millrace.proto.metadata.TopicCreated;
import dev.millrace.proto.metadata.TopicDefaultsSet;
import dev.millrace.proto.metadata.TopicSettingsSet;
import dev.millrace.runtime.BrokenInvariant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.pcollections.PVector;
import org.pcollections.TreePVector;

/** What each record does to the state. It judges nothing: a record that does not fit is a broken invariant. */
final class Replay {
    private Replay() {}

    static ClusterState apply(ClusterState state, MetadataRecord record) {
        return switch (record.getKindCase()) {
            case FORMAT_LEVEL -> setFormatLevel(state, record.getFormatLevel());
            case TOPIC_DEFAULTS_SET -> setDefaults(state, record.getTopicDefaultsSet());
            case TOPIC_SETTINGS_SET -> setSettings(state, record.getTopicSettingsSet());
            case NODE_DEFAULTS_SET -> setNodeDefaults(state, record.getNodeDefaultsSet());
            case BROKER_SETTINGS_SET -> setBrokerSettings(state, record.getBrokerSettingsSet());
            case BROKER_REGISTERED -> register(state, record.getBrokerRegistered());
            case STANDING_CHANGED -> changeStanding(state, record.getStandingChanged());
            case DISK_CHANGED -> changeDisk(state, record.getDiskChanged());
            case TOPIC_CREATED -> createTopic(state, record.getTopicCreated());
            case PARTITIONS_ADDED -> addPartitions(state, record.getPartitionsAdded());
            case PARTITION_CHANGED -> changePartition(state, record.getPartitionChanged());
            case TOPIC_DELETED -> deleteTopic(state, Protos.decode(record.getTopicDeleted()));
            case NEXT_PRODUCER_ID -> state.with(state.image().withNextProducerId(record.getNextProducerId()));
            case CALL_ANSWERED -> rememberCall(state, record.getCallAnswered());
            case KIND_NOT_SET ->
                throw new BrokenInvariant("A metadata record is of no kind that format level " + state.formatLevel()
                        + " has; its fields are "
                        + record.getUnknownFields().asMap().keySet());
        };
    }

    private static ClusterState setFormatLevel(ClusterState state, int level) {
        if (level > Records.FORMAT_LEVEL) {
            throw new BrokenInvariant("The cluster's metadata is at format level " + level
                    + ", and this build reads up to " + Records.FORMAT_LEVEL + ": upgrade this node");
        }
        return new ClusterState(state.image(), level, state.runIds(), state.calls(), state.index());
    }

    private static ClusterState setDefaults(ClusterState state, TopicDefaultsSet record) {
        var values = new ClusterSettings.Values(record.getLiveValuesMap(), record.getValuesMap());
        MetadataImage image = state.image().with(state.image().settings().withTopicDefaults(values));
        for (Topic topic : state.image().topics()) {
            image = withSettings(image, topic, topic.settings().given());
        }
        return state.with(image);
    }

    private static ClusterState setNodeDefaults(ClusterState state, NodeDefaultsSet record) {
        return state.with(state.image().with(state.image().settings().withNodeDefaults(record.getLiveValuesMap())));
    }

    private static ClusterState setBrokerSettings(ClusterState state, BrokerSettingsSet record) {
        var values = new ClusterSettings.Values(record.getLiveValuesMap(), record.getValuesMap());
        return state.with(state.image().with(state.image().settings().withBroker(record.getNodeId(), values)));
    }

    private static ClusterState setSettings(ClusterState state, TopicSettingsSet record) {
        Topic topic = topic(state, Protos.decode(record.getTopicId()));
        return state.with(withSettings(state.image(), topic, record.getSettingsMap()));
    }

    private static MetadataImage withSettings(MetadataImage image, Topic topic, Map<String, String> given) {
        TopicSettings settings = image.settings().ofTopic(topic.name(), given);
        return image.with(new Topic(topic.id(), topic.name(), topic.partitions(), settings));
    }

    private static ClusterState register(ClusterState state, BrokerRegistered record) {
        return new ClusterState(
                state.image().with(Protos.decode(record)),
                state.formatLevel(),
                state.runIds()
                        .plus(record.getNodeId(), Protos.decode(record.getRun().getRunId())),
                state.calls(),
                state.index());
    }

    private static ClusterState changeStanding(ClusterState state, StandingChanged record) {
        return state.with(
                state.image().with(broker(state, record.getNodeId()).with(Protos.decode(record.getStanding()))));
    }

    private static ClusterState changeDisk(ClusterState state, DiskChanged record) {
        return state.with(state.image().with(broker(state, record.getNodeId()).with(Protos.decode(record.getDisk()))));
    }

    private static ClusterState createTopic(ClusterState state, TopicCreated record) {
        MetadataImage image = state.image();
        UUID id = Protos.decode(record.getTopicId());
        if (image.topic(id) != null || image.topic(record.getName()) != null) {
            throw new BrokenInvariant("A metadata record creates topic " + record.getName() + " (" + id + ") again");
        }
        TopicSettings settings = image.settings().ofTopic(record.getName(), record.getSettingsMap());
        return state.with(image.with(new Topic(id, record.getName(), TreePVector.empty(), settings)))
                .with(state.index().plusName(record.getName()));
    }

    private static ClusterState addPartitions(ClusterState state, PartitionsAdded record) {
        Topic topic = topic(state, Protos.decode(record.getTopicId()));
        PVector<PartitionState> partitions = TreePVector.from(topic.partitions());
        TopicIndex index = state.index();
        for (PartitionData data : record.getPartitionsList()) {
            PartitionState partition = Protos.decode(data, data.getReplicasList());
            index = index.plusPartition(new PartitionId(topic.id(), partitions.size()), partition);
            partitions = partitions.plus(partition);
        }
        return withPartitions(state, topic, partitions).with(index);
    }

    private static ClusterState changePartition(ClusterState state, PartitionChanged record) {
        PartitionId id = Records.partitionOf(record);
        Topic topic = topic(state, id.topicId());
        PartitionState before = known(topic.partition(id.index()), "partition", id);
        List<Integer> replicas = record.getState().getReplicasList();
        PartitionState after = Protos.decode(record.getState(), replicas.isEmpty() ? before.replicas() : replicas);
        // A vector of this kind is not copied by from().
        return withPartitions(state, topic, TreePVector.from(topic.partitions()).with(id.index(), after))
                .with(state.index().changed(id, before, after));
    }

    private static ClusterState deleteTopic(ClusterState state, UUID id) {
        Topic topic = topic(state, id);
        return state.with(state.image().without(topic)).with(state.index().minus(topic));
    }

    private static ClusterState rememberCall(ClusterState state, CallAnswered record) {
        RecentCalls calls = state.calls().plus(Protos.decode(record.getCallId()), record.getOutcome());
        return new ClusterState(state.image(), state.formatLevel(), state.runIds(), calls, state.index());
    }

    private static ClusterState withPartitions(ClusterState state, Topic topic, PVector<PartitionState> partitions) {
        return state.with(state.image().with(new Topic(topic.id(), topic.name(), partitions, topic.settings())));
    }

    private static Registration broker(ClusterState state, int nodeId) {
        return known(state.image().broker(nodeId), "broker", nodeId);
    }

    private static Topic topic(ClusterState state, UUID id) {
        return known(state.image().topic(id), "topic", id);
    }

    private static <T> T known(@Nullable T found, String kind, Object id) {
        if (found == null) {
            throw new BrokenInvariant("A metadata record names " + kind + " " + id + ", which does not exist");
        }
        return found;
    }
}
