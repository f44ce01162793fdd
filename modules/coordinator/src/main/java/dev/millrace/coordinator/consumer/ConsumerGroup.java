package dev.millrace.coordinator.consumer;

import dev.millrace.coordinator.ClassicGroups.Join;
import dev.millrace.coordinator.ClassicGroups.JoinOutcome;
import dev.millrace.coordinator.ClassicGroups.Sync;
import dev.millrace.coordinator.ClassicGroups.Synced;
import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.GroupSettings;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Membership;
import dev.millrace.coordinator.classic.ClassicSnapshot;
import dev.millrace.coordinator.classic.ConsumerProtocol;
import dev.millrace.coordinator.group.Group;
import dev.millrace.coordinator.group.GroupHost;
import dev.millrace.coordinator.group.TopicChange;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** A group whose coordinator assigns. A partition is granted only once its last owner has let go of it, or is gone. */
public final class ConsumerGroup implements Group {
    private final GroupHost host;
    private final LiveGroup group;
    private final Roster roster;
    private final Heartbeats heartbeats;
    private final ClassicCalls classic;

    /** With no members. */
    public ConsumerGroup(GroupHost host) {
        this(host, new StoredGroup(0, List.of()));
        roster.markRecorded();
    }

    private ConsumerGroup(GroupHost host, StoredGroup stored) {
        this.host = host;
        group = new LiveGroup(host, stored);
        roster = group.roster();
        heartbeats = new Heartbeats(host, group);
        classic = new ClassicCalls(host, group);
    }

    /** From all the entries that a group has recorded and not deleted. Records nothing inside the call. */
    public static ConsumerGroup load(GroupHost host, List<Entry> entries) {
        ConsumerGroup loaded = new ConsumerGroup(host, StoredGroup.read(entries));
        loaded.roster.markRecorded();
        loaded.group.takeOver();
        return loaded;
    }

    /** The group that can stand in for a classic one. It does nothing until {@link #adopt}. */
    public static Result<ConsumerGroup> convert(GroupHost host, ClassicSnapshot snapshot) {
        return Conversion.of(snapshot, host.image()).map(stored -> new ConsumerGroup(host, stored));
    }

    /** What {@link #adopt} would record. */
    public List<Entry> unrecorded() {
        return roster.changes();
    }

    /** Starts a converted group, and records all of it as one change. */
    public void adopt() {
        group.takeOver();
        group.publish();
    }

    /** Why no group would take this heartbeat. Ask before a group is made or converted for it. */
    public static Optional<Failure> whyInvalid(Heartbeat heartbeat, GroupSettings settings) {
        return HeartbeatRules.whyInvalid(heartbeat, "", settings);
    }

    /** Joins, stays or leaves. */
    public void heartbeat(Heartbeat heartbeat, Consumer<Result<Membership>> callback) {
        heartbeats.serve(heartbeat, callback);
        group.publish();
    }

    @Override
    public void heartbeat(MemberRef member, Consumer<Optional<Failure>> callback) {
        answer(result -> callback.accept(failureOf(result)), classic.heartbeat(member));
    }

    @Override
    public void join(Join join, Consumer<Result<JoinOutcome>> callback) {
        answer(callback, classic.join(join));
    }

    @Override
    public void sync(Sync sync, Consumer<Result<Synced>> callback) {
        answer(callback, classic.sync(sync));
    }

    @Override
    public void leave(List<MemberRef> members, Consumer<Result<List<Optional<Failure>>>> callback) {
        answer(callback, Result.ok(members.stream().map(classic::leave).toList()));
    }

    @Override
    public Optional<Failure> whyNoCommit(MemberRef caller, Set<PartitionId> partitions) {
        Result<Member> member = roster.find(caller);
        return whyNoFetch(caller)
                .or(() -> partitions.stream()
                        .filter(partition -> !mayCommit(member.value(), caller.epoch(), partition))
                        .min(Holding.ORDER)
                        .map(partition -> stale(
                                member.value(),
                                "has not owned " + nameOf(partition) + " ever since epoch " + caller.epoch()
                                        + ", so another member may be reading it")));
    }

    @Override
    public Optional<Failure> whyNoFetch(MemberRef caller) {
        return failureOf(roster.find(caller)
                .flatMap(member -> caller.epoch() >= member.holding().joinEpoch() && caller.epoch() <= member.epoch()
                        ? Result.ok(member)
                        : stale(member, "is in epoch " + member.epoch() + ", not " + caller.epoch())
                                .asResult()));
    }

    @Override
    public boolean isEmpty() {
        return roster.members().isEmpty();
    }

    @Override
    public Subscriptions subscriptions() {
        return group.topics().all();
    }

    @Override
    public GroupListing listing() {
        GroupListing.State busy = group.isSettled() ? GroupListing.State.STABLE : GroupListing.State.RECONCILING;
        return new GroupListing(
                host.groupName(),
                GroupListing.Kind.CONSUMER,
                ConsumerProtocol.TYPE,
                isEmpty() ? GroupListing.State.EMPTY : busy,
                roster.members().size());
    }

    @Override
    public GroupDescription describe() {
        return new GroupDescription(
                listing(),
                roster.epoch(),
                Assignor.chosenBy(roster.members()).label(),
                roster.members().stream()
                        .map(member -> member.describe(host.image()))
                        .toList());
    }

    @Override
    public void topicsChanged(TopicChange change) {
        group.topicsChanged(change);
    }

    @Override
    public void close(Failure why) {
        classic.close();
        group.close(why);
    }

    private <T> void answer(Consumer<Result<T>> callback, Result<T> result) {
        group.reply(callback, result);
        group.publish();
    }

    /** Any member that is up to date may commit in a topic that the group does not read, once nobody holds it. */
    private boolean mayCommit(Member member, int epoch, PartitionId partition) {
        if (member.holding().hasHeldSince(partition, epoch)) {
            return true;
        }
        Topic topic = host.image().topic(partition.topicId());
        return topic == null
                || (epoch == member.epoch()
                        && !roster.isHeld(partition)
                        && !group.topics().contains(topic.name()));
    }

    private String nameOf(PartitionId partition) {
        Topic topic = Objects.requireNonNull(host.image().topic(partition.topicId()));
        return "partition " + partition.index() + " of " + topic.name();
    }

    private static Failure stale(Member member, String fact) {
        ErrorCode code = member.isClassic() ? ErrorCode.ILLEGAL_GENERATION : ErrorCode.STALE_MEMBER_EPOCH;
        return code.because("member " + Text.quote(member.id()) + " " + fact);
    }

    private static Optional<Failure> failureOf(Result<?> result) {
        return result.isOk() ? Optional.empty() : Optional.of(result.failure());
    }
}
