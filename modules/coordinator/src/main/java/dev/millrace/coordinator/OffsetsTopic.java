package dev.millrace.coordinator;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.GroupPlacement;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;

/** Where groups live: each in one partition of the offsets topic, whose leader is its coordinator. */
public final class OffsetsTopic {
    private OffsetsTopic() {}

    public static Result<PartitionId> partitionOf(String group, MetadataImage image) {
        Topic topic = image.topic(TopicNames.OFFSETS);
        if (topic == null) {
            return ErrorCode.COORDINATOR_NOT_AVAILABLE
                    .because(TopicNames.OFFSETS + " is created once the cluster's brokers have started")
                    .asResult();
        }
        int index = GroupPlacement.partitionOf(group, topic.partitions().size());
        return Result.ok(new PartitionId(topic.id(), index));
    }
}
