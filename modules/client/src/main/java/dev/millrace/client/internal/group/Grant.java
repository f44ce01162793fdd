package dev.millrace.client.internal.group;

import dev.millrace.client.CommittedOffset;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.cluster.GroupOffsets;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.proto.v1.GroupOffset;
import dev.millrace.proto.v1.GroupPartition;
import org.jspecify.annotations.Nullable;

/** One spell of owning one partition. A partition that comes back is another grant, which nothing left over can touch. */
final class Grant {
    static final long UNKNOWN = -1;

    final TopicPartition partition;
    final String topicId;
    final CommittedOffset start;

    /** Set once the client knows the topic's leaders, before the polling thread hears of the grant. */
    @Nullable
    TopicView topic;

    /** From when the polling thread takes the grant up until the membership lets go of it. */
    volatile boolean takesCommits;

    /** Where the partition's next owner would begin, or {@link #UNKNOWN}. */
    long storedOffset;

    boolean revoked;

    Grant(GroupOffset assigned) {
        this.partition = new TopicPartition(assigned.getTopic(), assigned.getPartition());
        this.topicId = assigned.getTopicId();
        this.start = GroupOffsets.committed(assigned);
        this.storedOffset = start.offset();
    }

    GroupPartition toOwned() {
        return GroupPartition.newBuilder()
                .setTopic(partition.topic())
                .setTopicId(topicId)
                .setPartition(partition.index())
                .build();
    }

    GroupOffset toOffset(CommittedOffset offset) {
        var message = GroupOffset.newBuilder()
                .setTopic(partition.topic())
                .setTopicId(topicId)
                .setPartition(partition.index())
                .setOffset(offset.offset())
                .setMetadata(offset.metadata());
        if (offset.leaderEpoch() != CommittedOffset.NO_LEADER_EPOCH) {
            message.setLeaderEpoch(offset.leaderEpoch());
        }
        return message.build();
    }
}
