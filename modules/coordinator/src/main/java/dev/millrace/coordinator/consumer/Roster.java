package dev.millrace.coordinator.consumer;

import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.BrokenInvariant;
import dev.millrace.runtime.Text;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A group's members and epoch, with the indexes that keep a call's cost to its own partitions. Live changes and loading
 * both go through {@link #put}. It notes what has changed since it was last asked.
 */
final class Roster {
    private final SortedMap<String, Member> members = new TreeMap<>();
    private final SubscribedTopics topics;
    private final Map<String, String> byInstance = new HashMap<>();
    private final Map<PartitionId, String> holders = new HashMap<>();
    private final Map<PartitionId, String> heirs = new HashMap<>();
    private final Set<String> unsettled = new HashSet<>();
    private int epoch;

    private final Map<String, Optional<Member>> recorded = new LinkedHashMap<>();
    private final Set<String> stirred = new LinkedHashSet<>();
    private int recordedEpoch = -1;

    Roster(StoredGroup stored, SubscribedTopics topics) {
        this.topics = topics;
        epoch = stored.epoch();
        stored.members().forEach(this::put);
    }

    /** No member's epoch is higher, nor was that of any that has left. */
    int epoch() {
        return epoch;
    }

    void raiseEpoch() {
        epoch++;
    }

    /** In order of id. */
    Collection<Member> members() {
        return members.values();
    }

    @Nullable
    Member member(String id) {
        return members.get(id);
    }

    @Nullable
    Member instance(@Nullable String instanceId) {
        String id = byInstance.get(instanceId);
        return id == null ? null : members.get(id);
    }

    /** The member that makes a call. */
    Result<Member> find(MemberRef caller) {
        Member namesake = instance(caller.instanceId());
        if (namesake != null && !namesake.id().equals(caller.memberId())) {
            return ErrorCode.FENCED_INSTANCE
                    .because("member " + Text.quote(namesake.id())
                            + " has taken over this instance id; give each consumer its own")
                    .asResult();
        }
        Member member = members.get(caller.memberId());
        return member == null ? unknown(caller).asResult() : member.calledBy(caller);
    }

    static Failure unknown(MemberRef caller) {
        return ErrorCode.UNKNOWN_MEMBER.because("the group has no member " + Text.quote(caller.memberId())
                + ": it has left or timed out, and must join again");
    }

    boolean isSettled() {
        return unsettled.isEmpty();
    }

    boolean isHeld(PartitionId partition) {
        return holders.containsKey(partition);
    }

    /** The partitions of its target that nobody holds. */
    List<PartitionId> freeFor(Member member) {
        return member.target().stream().filter(partition -> !isHeld(partition)).toList();
    }

    /** Whether it has something to give up or to be granted, and is not still giving up something else. */
    boolean canMove(Member member) {
        return unsettled.contains(member.id())
                && !member.isRevoking()
                && (!member.target().containsAll(member.holding().assigned().keySet())
                        || !freeFor(member).isEmpty());
    }

    /** The epoch for a change to this member's assignment. */
    int nextEpochOf(Member member) {
        epoch = Math.max(epoch, member.epoch() + 1);
        return epoch;
    }

    /** Gives the member a new epoch, in which it is as near to its target as it can be now. */
    Member move(Member member, int nextEpoch) {
        return put(member.with(member.holding().towards(member.target(), freeFor(member), nextEpoch)));
    }

    /** Adds the member, or replaces its earlier state, and returns it. */
    Member put(Member member) {
        Member before = members.put(member.id(), member);
        if (!member.equals(before)) {
            reindex(member.id(), before, member);
        }
        return member;
    }

    void remove(Member member) {
        reindex(member.id(), members.remove(member.id()), null);
    }

    /** A member that has changed, or for which a partition has come free, since it was last returned from here. */
    Optional<String> nextStirred() {
        Optional<String> next = stirred.stream().findFirst();
        next.ifPresent(stirred::remove);
        return next;
    }

    /** The entries that bring the stored group up to date. */
    List<Entry> changes() {
        List<Entry> changes = new ArrayList<>();
        if (epoch != recordedEpoch) {
            changes.add(StoredGroup.epochEntry(epoch));
        }
        recorded.forEach((id, before) -> changes.addAll(StoredGroup.changes(id, before.orElse(null), members.get(id))));
        return changes;
    }

    void markRecorded() {
        recordedEpoch = epoch;
        recorded.clear();
    }

    private void reindex(String id, @Nullable Member before, @Nullable Member after) {
        recorded.putIfAbsent(id, Optional.ofNullable(before));
        stirred.add(id);
        topics.replace(
                before == null ? null : before.profile().subscription(),
                after == null ? null : after.profile().subscription());
        if (before != null) {
            unindex(before);
        }
        if (after != null) {
            index(after);
        }
        if (before != null) {
            before.holding().held().stream()
                    .filter(partition -> !isHeld(partition))
                    .map(heirs::get)
                    .filter(Objects::nonNull)
                    .forEach(stirred::add);
        }
    }

    private void unindex(Member member) {
        byInstance.remove(member.profile().instanceId());
        member.holding().held().forEach(holders::remove);
        member.target().forEach(partition -> heirs.remove(partition, member.id()));
        unsettled.remove(member.id());
    }

    private void index(Member member) {
        if (member.profile().instanceId() != null) {
            byInstance.put(member.profile().instanceId(), member.id());
        }
        for (PartitionId partition : member.holding().held()) {
            String other = holders.put(partition, member.id());
            if (other != null) {
                throw new BrokenInvariant(
                        partition + " is held by both " + Text.quote(other) + " and " + Text.quote(member.id()));
            }
        }
        member.target().forEach(partition -> heirs.put(partition, member.id()));
        if (!member.isSettled()) {
            unsettled.add(member.id());
        }
    }
}
