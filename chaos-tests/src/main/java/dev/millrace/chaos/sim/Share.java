package dev.millrace.chaos.sim;

import dev.millrace.chaos.history.Commit;
import dev.millrace.chaos.history.Member;
import dev.millrace.chaos.history.Partition;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** The partitions that one client takes for its own, and where it stands in each. It tells the group's history. */
final class Share {
    private final GroupTerms group;
    private final String client;
    private final Set<PartitionId> owned = new LinkedHashSet<>();
    private final Map<PartitionId, Long> positions = new LinkedHashMap<>();
    private Member member;

    Share(GroupTerms group, String client) {
        this.group = group;
        this.client = client;
        this.member = group.history().member(client);
    }

    /** A copy. */
    Set<PartitionId> owned() {
        return new LinkedHashSet<>(owned);
    }

    /** A copy, of those in which it knows where to read. */
    Map<PartitionId, Long> positions() {
        return new LinkedHashMap<>(positions);
    }

    void assigned(PartitionId id) {
        owned.add(id);
        member.assigned(inHistory(id));
    }

    void startsAt(PartitionId id, long offset) {
        positions.put(id, offset);
        member.startsAt(inHistory(id), offset);
    }

    void read(PartitionId id, long offset) {
        positions.put(id, offset + 1);
        member.read(inHistory(id), offset);
        if (offset == 0 && group.startsAtEnd() && group.history().wasAdded(inHistory(id))) {
            group.count(RarePath.ADDED_PARTITION_READ_FROM_START);
        }
    }

    /** It holds a lease from its coordinator. That proves nothing once a clock has been tampered with. */
    void holdsLease() {
        Tally tally = group.cluster().tally();
        if (tally.count(Fault.CLOCK_DRIFT) == 0 && tally.count(Fault.CLOCK_LEAP) == 0) {
            member.isCertainlyMember();
        }
    }

    /** It is about to send this. What it returns takes the answer: nothing if the offset is committed. */
    Consumer<Optional<Failure>> commit(PartitionId id, long offset) {
        Commit commit = member.commit(inHistory(id), offset);
        return answer -> {
            if (answer.isEmpty()) {
                commit.succeeded();
                noteUse(id);
            } else if (answer.get().code() == ErrorCode.TIMED_OUT) {
                group.count(RarePath.COMMIT_OF_UNKNOWN_OUTCOME);
            } else {
                commit.failed();
                if (!answer.get().code().isRetriable()) {
                    group.count(RarePath.STALE_COMMIT_REFUSED);
                }
            }
        };
    }

    void released(PartitionId id) {
        owned.remove(id);
        positions.remove(id);
        member.released(inHistory(id));
    }

    /** It gives up everything, and is another member if it joins again. */
    void renew() {
        List.copyOf(owned).forEach(this::released);
        member = group.history().member(client);
    }

    /** It has heard that it was dropped. */
    void lost() {
        if (!owned.isEmpty()) {
            group.count(RarePath.PARTITIONS_LOST);
        }
        renew();
    }

    /** The group has an offset in the topic, so partitions that no node knows of yet are added under it. */
    private void noteUse(PartitionId id) {
        Topic topic = group.cluster().committedImage().topic(id.topicId());
        int existing = topic == null ? Plan.PARTITIONS_MAX : topic.partitions().size();
        for (int index = existing; index < Plan.PARTITIONS_MAX; index++) {
            group.history().added(inHistory(new PartitionId(id.topicId(), index)));
        }
    }

    private Partition inHistory(PartitionId id) {
        return group.topics().inHistory(id);
    }
}
