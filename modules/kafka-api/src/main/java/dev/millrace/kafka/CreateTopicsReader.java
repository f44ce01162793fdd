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

/**
 * Reads a CreateTopics request into hash tables that are made at their full size. The codec's own reader grows them,
 * which takes quadratic time over the indexes of a valid assignment, and cubic time over repeated ones.
 */
final class CreateTopicsReader {
    private final RequestReader reader;
    private final short version;
    private final boolean isFlexible;

    CreateTopicsReader(RequestReader reader, short version) {
        this.reader = reader;
        this.version = version;
        this.isFlexible = Api.CREATE_TOPICS.requestHeaderHasTags(version);
    }

    CreateTopicsRequestData read() {
        int count = readCount();
        var topics = new CreatableTopicCollection(TopicRequests.tableSize(count));
        Set<String> names = new HashSet<>();
        for (int i = 0; i < count; i++) {
            CreatableTopic topic = readTopic();
            countUnless(names.add(topic.name()));
            topics.add(topic);
        }
        var request = new CreateTopicsRequestData()
                .setTopics(topics)
                .setTimeoutMs(reader.readInt())
                .setValidateOnly(reader.readByte() != 0);
        skipTags();
        return request;
    }

    private CreatableTopic readTopic() {
        int nameBytes = checked(isFlexible ? reader.readUnsignedVarint() - 1 : reader.readShort(), Short.MAX_VALUE);
        var topic = new CreatableTopic()
                .setName(reader.readString(nameBytes))
                .setNumPartitions(reader.readInt())
                .setReplicationFactor(reader.readShort())
                .setAssignments(readAssignment())
                .setConfigs(readSettings());
        skipTags();
        return topic;
    }

    private CreatableReplicaAssignmentCollection readAssignment() {
        int count = readCount();
        var assignment = new CreatableReplicaAssignmentCollection(TopicRequests.tableSize(count));
        Set<Integer> indexes = new HashSet<>();
        for (int i = 0; i < count; i++) {
            var entry = new CreatableReplicaAssignment(reader, version);
            int index = entry.partitionIndex();
            countUnless(index >= 0 && index < count && indexes.add(index)); // A stray index can collide with another.
            assignment.add(entry);
        }
        return assignment;
    }

    private CreatableTopicConfigCollection readSettings() {
        int count = readCount();
        var settings = new CreatableTopicConfigCollection(TopicRequests.tableSize(count));
        Set<String> names = new HashSet<>();
        for (int i = 0; i < count; i++) {
            var setting = new CreatableTopicConfig(reader, version);
            countUnless(names.add(setting.name()));
            settings.add(setting);
        }
        return settings;
    }

    private void countUnless(boolean isDistinct) {
        if (!isDistinct) {
            reader.countRepeat();
        }
    }

    private void skipTags() {
        if (isFlexible) {
            reader.skipTags();
        }
    }

    private int readCount() {
        return checked(isFlexible ? reader.readUnsignedVarint() - 1 : reader.readInt(), RequestReader.MAX_FIELDS);
    }

    private int checked(int length, int max) {
        if (length < 0 || length > Math.min(max, reader.remaining())) {
            throw new IllegalArgumentException(
                    "a length of " + length + ", with " + reader.remaining() + " bytes left");
        }
        return length;
    }
}
