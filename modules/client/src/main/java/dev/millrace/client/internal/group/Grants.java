package dev.millrace.client.internal.group;

import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.cluster.ClusterView;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.proto.v1.GroupOffset;
import dev.millrace.proto.v1.GroupPartition;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The partitions that a member has been assigned and has not let go of. */
final class Grants {
    private final Map<TopicPartition, Grant> owned = new LinkedHashMap<>();
    /** Those whose topics the client has yet to hear of. The polling thread knows nothing of them. */
    private final Set<Grant> unready = new LinkedHashSet<>();

    private int revokedCount;

    @Nullable
    Grant get(TopicPartition partition) {
        return owned.get(partition);
    }

    List<GroupPartition> toOwned() {
        return owned.values().stream().map(Grant::toOwned).toList();
    }

    boolean hasUnready() {
        return !unready.isEmpty();
    }

    /** Whether any is revoked and has yet to be let go of. */
    boolean hasRevoked() {
        return revokedCount > 0;
    }

    /** Returns those that the polling thread must now give up. */
    List<Grant> revoke(List<GroupPartition> partitions) {
        List<Grant> revoked = new ArrayList<>();
        for (GroupPartition partition : partitions) {
            Grant grant = owned.get(new TopicPartition(partition.getTopic(), partition.getPartition()));
            if (grant != null && grant.topicId.equals(partition.getTopicId())) {
                revoke(grant, revoked);
            }
        }
        return revoked;
    }

    /** Returns those that the polling thread must now give up, as their topics were deleted and made again. */
    List<Grant> assign(List<GroupOffset> offsets) {
        List<Grant> displaced = new ArrayList<>();
        for (GroupOffset offset : offsets) {
            var grant = new Grant(offset);
            Grant before = owned.get(grant.partition);
            if (before != null && before.topicId.equals(grant.topicId)) {
                continue;
            }
            if (before != null) {
                revoke(before, displaced);
            }
            owned.put(grant.partition, grant);
            unready.add(grant);
        }
        return displaced;
    }

    private void revoke(Grant grant, List<Grant> toGiveUp) {
        if (unready.remove(grant)) {
            owned.remove(grant.partition);
        } else if (!grant.revoked) {
            grant.revoked = true;
            revokedCount++;
            toGiveUp.add(grant);
        }
    }

    /** Returns those that can be read now and could not before. */
    List<Grant> takeReady(ClusterView cluster) {
        List<Grant> ready = new ArrayList<>();
        for (Grant grant : unready) {
            TopicView topic = cluster.follow(grant.partition.topic());
            if (topic != null && topic.id().equals(grant.topicId) && grant.partition.index() < topic.partitionCount()) {
                grant.topic = topic;
                ready.add(grant);
            }
        }
        ready.forEach(unready::remove);
        return ready;
    }

    void release(List<Grant> revoked) {
        revoked.forEach(grant -> owned.remove(grant.partition, grant));
        revokedCount -= revoked.size();
    }
}
