package dev.millrace.kafka;

import java.util.HashSet;
import java.util.Set;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableReplicaAssignment;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableReplicaAssignmentCollection;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicCollection;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicConfig;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicConfigCollection;

/** Reads a CreateTopics request. See {@link KeyedFields} for why the codec does not. */
final class CreateTopicsReader {
    private final RequestReader reader;
    private final short version;
    private final KeyedFields fields;

    CreateTopicsReader(RequestReader reader, short version) {
        this.reader = reader;
        this.version = version;
        this.fields = new KeyedFields(reader, Api.CREATE_TOPICS, version);
    }

    CreateTopicsRequestData read() {
        int count = fields.readCount();
        var topics = new CreatableTopicCollection(TopicRequests.tableSize(count));
        Set<String> names = new HashSet<>();
        for (int i = 0; i < count; i++) {
            CreatableTopic topic = readTopic();
            fields.countUnless(names.add(topic.name()));
            topics.add(topic);
        }
        var request = new CreateTopicsRequestData()
                .setTopics(topics)
                .setTimeoutMs(reader.readInt())
                .setValidateOnly(reader.readByte() != 0);
        fields.skipTags();
        return request;
    }

    private CreatableTopic readTopic() {
        var topic = new CreatableTopic()
                .setName(fields.readName())
                .setNumPartitions(reader.readInt())
                .setReplicationFactor(reader.readShort())
                .setAssignments(readAssignment())
                .setConfigs(readSettings());
        fields.skipTags();
        return topic;
    }

    private CreatableReplicaAssignmentCollection readAssignment() {
        int count = fields.readCount();
        var assignment = new CreatableReplicaAssignmentCollection(TopicRequests.tableSize(count));
        Set<Integer> indexes = new HashSet<>();
        for (int i = 0; i < count; i++) {
            var entry = new CreatableReplicaAssignment(reader, version);
            int index = entry.partitionIndex();
            fields.countUnless(
                    index >= 0 && index < count && indexes.add(index)); // A stray index can collide with another.
            assignment.add(entry);
        }
        return assignment;
    }

    private CreatableTopicConfigCollection readSettings() {
        int count = fields.readCount();
        var settings = new CreatableTopicConfigCollection(TopicRequests.tableSize(count));
        Set<String> names = new HashSet<>();
        for (int i = 0; i < count; i++) {
            var setting = new CreatableTopicConfig(reader, version);
            fields.countUnless(names.add(setting.name()));
            settings.add(setting);
        }
        return settings;
    }
}
