package dev.millrace.coordinator.classic;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.ClassicGroups.JoinOutcome;
import dev.millrace.coordinator.ClassicGroups.Peer;
import dev.millrace.coordinator.ClassicGroups.Synced;
import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.GroupListing.State;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.classic.ConsumerProtocol.Subscription;
import dev.millrace.coordinator.group.Group.Subscriptions;
import dev.millrace.coordinator.group.GroupHost;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The part of a classic group that outlives its coordinator, and the ways in which it is shown. */
final class GroupState {
    final Roster roster = new Roster();
    State phase = State.EMPTY;
    Generation generation = Generation.NONE;
    String protocolType = "";

    private final GroupHost host;
    private @Nullable Entry savedGeneration;

    GroupState(GroupHost host) {
        this.host = host;
    }

    /** A group that was stored in mid-rebalance is left {@code COMPLETING_REBALANCE}. */
    void restore(List<Entry> entries, Consumer<Member> onSilence) {
        boolean isStable = false;
        for (Entry entry : entries) {
            if (entry.key().equals(Records.GENERATION_KEY)) {
                var record = Records.readGeneration(entry);
                generation = new Generation(record.getGeneration(), record.getProtocol(), record.getLeaderId());
                protocolType = record.getProtocolType();
                isStable = record.getStable();
                savedGeneration = entry;
            } else {
                var record = Records.readMember(entry);
                var member = new Member(record.getMemberId(), Records.profileOf(record), host.loop(), onSilence);
                roster.add(member);
                roster.assign(member, record.getAssignment());
                member.heard();
            }
        }
        roster.takeChanges();
        if (roster.size() > 0) {
            phase = isStable ? State.STABLE : State.COMPLETING_REBALANCE;
        }
    }

    /** Records whatever has changed. The callback gets nothing once all that the group now shows is committed. */
    void save(Consumer<Optional<Failure>> callback) {
        List<Entry> changes = new ArrayList<>();
        roster.takeChanges().forEach(id -> changes.add(Records.ofMember(id, roster.withId(id))));
        if (!changes.isEmpty()) {
            host.subscriptionsChanged();
        }
        Entry current = Records.ofGeneration(generation, protocolType, phase == State.STABLE);
        if (!current.equals(savedGeneration)) {
            changes.add(current);
            savedGeneration = current;
        }
        host.record(changes, callback);
    }

    <T> void answerOnceSaved(T answer, Consumer<Result<T>> callback) {
        save(reply(answer, callback));
    }

    /** A callback for {@link #save}, which passes on the answer or the failure. */
    static <T> Consumer<Optional<Failure>> reply(T answer, Consumer<Result<T>> callback) {
        return failure -> callback.accept(failure.isPresent() ? failure.get().asResult() : Result.ok(answer));
    }

    /** The caller, if it is a member that knows the current generation. */
    Result<Member> current(MemberRef ref) {
        return roster.identify(ref.memberId(), ref.instanceId())
                .flatMap(member -> ref.epoch() == generation.number()
                        ? Result.ok(member)
                        : ErrorCode.ILLEGAL_GENERATION
                                .because("the group is in generation " + generation.number() + ", not " + ref.epoch()
                                        + "; join it again")
                                .asResult());
    }

    boolean isOfConsumers() {
        return protocolType.equals(ConsumerProtocol.TYPE);
    }

    Subscriptions subscriptions() {
        return isOfConsumers() ? roster.subscriptions() : new Subscriptions(Set.of(), roster.size() > 0);
    }

    boolean hasStaticLeader() {
        Member leader = roster.withId(generation.leaderId());
        return leader != null && leader.profile.instanceId() != null;
    }

    /** Whether it is stable, although some partition of its members' topics is assigned to nobody. */
    boolean leavesPartitionsOut() {
        if (phase != State.STABLE) {
            return false;
        }
        Set<PartitionId> assigned = new HashSet<>();
        roster.members().forEach(member -> assigned.addAll(partitionsIn(member.assignment)));
        return subscriptions().topics().stream()
                .map(name -> host.image().topic(name))
                .filter(Objects::nonNull)
                .anyMatch(topic -> IntStream.range(0, topic.partitions().size())
                        .anyMatch(index -> !assigned.contains(new PartitionId(topic.id(), index))));
    }

    /** The answer to a join, with the members if it names the caller as the leader. */
    JoinOutcome joined(Member member, String leaderId, boolean skipAssignment) {
        List<Peer> peers = leaderId.equals(member.id)
                ? roster.members().stream()
                        .map(peer -> new Peer(
                                peer.id, peer.profile.instanceId(), peer.profile.metadata(generation.protocol())))
                        .toList()
                : List.of();
        return new JoinOutcome.Joined(
                member.id, generation.number(), protocolType, generation.protocol(), leaderId, skipAssignment, peers);
    }

    Synced synced(Member member) {
        return new Synced(protocolType, generation.protocol(), member.assignment);
    }

    GroupListing listing() {
        return new GroupListing(host.groupName(), GroupListing.Kind.CLASSIC, protocolType, phase, roster.size());
    }

    GroupDescription describe() {
        return new GroupDescription(
                listing(),
                generation.number(),
                generation.protocol(),
                roster.members().stream().map(this::describe).toList());
    }

    ClassicSnapshot snapshot() {
        return new ClassicSnapshot(
                generation.number(),
                protocolType,
                generation.protocol(),
                roster.members().stream()
                        .map(member -> new ClassicSnapshot.Member(
                                member.id,
                                member.profile.instanceId(),
                                member.profile.clientId(),
                                member.profile.clientHost(),
                                member.profile.sessionTimeoutMs(),
                                member.profile.rebalanceTimeoutMs(),
                                member.profile.protocols(),
                                member.assignment))
                        .toList());
    }

    private Set<PartitionId> partitionsIn(ByteString assignment) {
        return ConsumerProtocol.readAssignment(isOfConsumers() ? assignment : ByteString.EMPTY)
                .map(read -> ConsumerProtocol.resolve(read.partitions(), host.image()))
                .orElse(Set.of());
    }

    private GroupDescription.Member describe(Member member) {
        Profile profile = member.profile;
        Optional<Subscription> subscription = isOfConsumers()
                ? ConsumerProtocol.readSubscription(profile.protocols().get(0).metadata())
                : Optional.empty();
        ByteString assignment = phase == State.STABLE ? member.assignment : ByteString.EMPTY;
        Set<PartitionId> partitions = partitionsIn(assignment);
        return new GroupDescription.Member(
                new MemberRef(member.id, profile.instanceId(), generation.number()),
                profile.clientId(),
                profile.clientHost(),
                subscription.map(Subscription::rack).orElse(null),
                subscription.map(Subscription::topics).orElse(List.of()),
                "",
                partitions,
                partitions,
                new GroupDescription.ClassicData(profile.metadata(generation.protocol()), assignment));
    }
}
