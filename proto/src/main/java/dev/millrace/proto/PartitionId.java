package dev.millrace.proto;

import dev.millrace.proto.peer.PartitionRef;
import java.util.UUID;

/** A partition of one incarnation of a topic: a topic made again under the same name has another id. */
public record PartitionId(UUID topicId, int index) {
    public static PartitionId of(PartitionRef ref) {
        return new PartitionId(new UUID(ref.getTopicHigh(), ref.getTopicLow()), ref.getIndex());
    }

    public PartitionRef toProto() {
        return PartitionRef.newBuilder()
                .setTopicHigh(topicId.getMostSignificantBits())
                .setTopicLow(topicId.getLeastSignificantBits())
                .setIndex(index)
                .build();
    }

    @Override
    public String toString() {
        return topicId + "-" + index;
    }
}
