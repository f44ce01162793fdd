package dev.millrace.coordinator.group;

import dev.millrace.coordinator.ClassicGroups;
import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** One group's members, on its coordinator. Classic members can be in a group of either kind. */
public interface Group {
    /**
     * What a group reads.
     *
     * @param topics by name, whether they exist or not, and those that a pattern matches
     * @param opaque some member's topics cannot be told, so it may read any
     */
    record Subscriptions(Set<String> topics, boolean opaque) {
        public static final Subscriptions NONE = new Subscriptions(Set.of(), false);
    }

    void join(ClassicGroups.Join join, Consumer<Result<ClassicGroups.JoinOutcome>> callback);

    void sync(ClassicGroups.Sync sync, Consumer<Result<ClassicGroups.Synced>> callback);

    void heartbeat(MemberRef member, Consumer<Optional<Failure>> callback);

    void leave(List<MemberRef> members, Consumer<Result<List<Optional<Failure>>>> callback);

    /** Why a member, which is no outsider, may not commit offsets for these partitions. */
    Optional<Failure> whyNoCommit(MemberRef member, Set<PartitionId> partitions);

    /** Why a member, which is no outsider, may not fetch offsets. */
    Optional<Failure> whyNoFetch(MemberRef member);

    boolean isEmpty();

    Subscriptions subscriptions();

    GroupListing listing();

    GroupDescription describe();

    void topicsChanged(TopicChange change);

    /** Cancels its timers, and fails the calls that it holds. */
    void close(Failure why);
}
