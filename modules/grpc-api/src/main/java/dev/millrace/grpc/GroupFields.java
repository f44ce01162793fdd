package dev.millrace.grpc;

import dev.millrace.coordinator.Offset;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.v1.GroupOffset;
import dev.millrace.proto.v1.GroupPartition;
import dev.millrace.proto.v1.GroupSubscription;
import java.util.UUID;

/** Reads and writes the fields that the calls about groups share. */
final class GroupFields {
    private GroupFields() {}

    static String group(String name) {
        if (name.isEmpty()) {
            throw new BadRequest(ErrorCode.INVALID_GROUP_NAME.because("group is empty; give the group's name"));
        }
        return name;
    }

    static GroupSubscription subscription(GroupSubscription subscription) {
        BadRequest.unless(
                subscription.getTopicsCount() > 0 || !subscription.getPattern().isEmpty(),
                "the subscription is empty; give topics or a pattern");
        return subscription;
    }

    /** By its topic's id if that is given, since the topic may be gone, or not yet known here. */
    static PartitionId owned(TopicLookup topics, GroupPartition partition) {
        int index = (int) Fields.notNegative("partition", partition.getPartition());
        return TopicLookup.isId(partition.getTopicId())
                ? new PartitionId(UUID.fromString(partition.getTopicId()), index)
                : BadRequest.unlessOk(topics.find(partition.getTopic(), partition.getTopicId(), index));
    }

    static GroupPartition partition(String topic, PartitionId partition) {
        return GroupPartition.newBuilder()
                .setTopic(topic)
                .setTopicId(partition.topicId().toString())
                .setPartition(partition.index())
                .build();
    }

    static GroupOffset offset(String topic, PartitionId partition, Offset offset) {
        GroupOffset.Builder entry = GroupOffset.newBuilder()
                .setTopic(topic)
                .setTopicId(partition.topicId().toString())
                .setPartition(partition.index())
                .setOffset(offset.offset())
                .setMetadata(offset.metadata());
        Descriptions.setIfKnown(offset.leaderEpoch(), epoch -> entry.setLeaderEpoch((int) epoch));
        return entry.build();
    }
}
