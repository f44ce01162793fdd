package dev.millrace.coordinator.classic;

import dev.millrace.coordinator.ClassicGroups.Join;
import dev.millrace.coordinator.ClassicGroups.JoinOutcome;
import dev.millrace.coordinator.ClassicGroups.Sync;
import dev.millrace.coordinator.ClassicGroups.Synced;
import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.GroupListing.State;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.group.Group;
import dev.millrace.coordinator.group.GroupHost;
import dev.millrace.coordinator.group.TopicChange;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A group whose members all speak the classic protocol. */
public final class ClassicGroup implements Group {
    private static final Logger LOG = LoggerFactory.getLogger(ClassicGroup.class);

    private final GroupHost host;
    private final GroupState group;
    private final Roster roster;
    private final PendingIds pendingIds;
    private final Admission admission;
    private final Rebalances rebalances;

    public ClassicGroup(GroupHost host) {
        this.host = host;
        group = new GroupState(host);
        roster = group.roster;
        pendingIds = new PendingIds(host.loop());
        admission = new Admission(host.settings(), group, pendingIds);
        rebalances = new Rebalances(host, group, pendingIds);
    }

    /** From all that it has recorded. Every member has a whole session in which to find this coordinator. */
    public static ClassicGroup load(GroupHost host, List<Entry> entries) {
        var loaded = new ClassicGroup(host);
        loaded.group.restore(entries, loaded::expire);
        if (loaded.group.phase == State.COMPLETING_REBALANCE) {
            loaded.rebalances.begin("its coordinator changed during a rebalance");
        }
        loaded.assignNewPartitions();
        return loaded;
    }

    @Override
    public void join(Join join, Consumer<Result<JoinOutcome>> callback) {
        Optional<Failure> invalid = JoinRules.whyInvalid(join, host.settings());
        if (invalid.isPresent()) {
            callback.accept(invalid.get().asResult());
        } else if (join.memberId().isEmpty()) {
            joinWithoutId(join, callback);
        } else if (join.instanceId() == null && pendingIds.take(join.memberId())) {
            if (admits(join, null, callback)) {
                joinAsNew(join.memberId(), join, callback);
            }
        } else {
            Result<Member> member = roster.identify(join.memberId(), join.instanceId());
            if (!member.isOk()) {
                callback.accept(member.failure().asResult());
            } else if (admits(join, member.value(), callback)) {
                rejoin(member.value(), join, callback);
            }
        }
    }

    @Override
    public void sync(Sync sync, Consumer<Result<Synced>> callback) {
        Result<Member> member = group.current(sync.member());
        Optional<Failure> refusal =
                member.isOk() ? admission.whyNoSync(member.value(), sync) : Optional.of(member.failure());
        if (refusal.isPresent()) {
            callback.accept(refusal.get().asResult());
        } else {
            rebalances.sync(member.value(), sync.assignments(), callback);
        }
    }

    /** All is well only if this node still coordinates, which one that is cut off finds out by recording. */
    @Override
    public void heartbeat(MemberRef member, Consumer<Optional<Failure>> callback) {
        Optional<Failure> refusal = hear(member, State.PREPARING_REBALANCE);
        if (refusal.isPresent()) {
            callback.accept(refusal);
        } else {
            host.record(List.of(), group.current(member).value().waitingFor(callback));
        }
    }

    @Override
    public void leave(List<MemberRef> members, Consumer<Result<List<Optional<Failure>>>> callback) {
        List<Optional<Failure>> outcomes = new ArrayList<>();
        members.forEach(member -> outcomes.add(leave(member)));
        rebalances.advance();
        group.answerOnceSaved(outcomes, callback);
    }

    /** A member commits before it joins again, but not between its join and its sync, when it has no assignment. */
    @Override
    public Optional<Failure> whyNoCommit(MemberRef member, Set<PartitionId> partitions) {
        return member.epoch() < 0 && isEmpty() ? Optional.empty() : hear(member, State.COMPLETING_REBALANCE);
    }

    @Override
    public Optional<Failure> whyNoFetch(MemberRef member) {
        return Optional.empty();
    }

    @Override
    public boolean isEmpty() {
        return roster.size() == 0;
    }

    @Override
    public Subscriptions subscriptions() {
        return group.subscriptions();
    }

    @Override
    public GroupListing listing() {
        return group.listing();
    }

    @Override
    public GroupDescription describe() {
        return group.describe();
    }

    public ClassicSnapshot snapshot() {
        return group.snapshot();
    }

    @Override
    public void topicsChanged(TopicChange change) {
        if (change.grown().stream().anyMatch(topic -> subscriptions().topics().contains(topic.name()))) {
            assignNewPartitions();
        }
    }

    @Override
    public void close(Failure why) {
        roster.members().forEach(Member::endSession);
        pendingIds.clear();
        rebalances.close(why);
    }

    /** A leader watches the members' topics, but a static one that has restarted may have missed a change, or not watch. */
    private void assignNewPartitions() {
        if (group.hasStaticLeader() && group.leavesPartitionsOut()) {
            rebalances.begin("it reads partitions that its static leader has not assigned");
        }
    }

    private void joinWithoutId(Join join, Consumer<Result<JoinOutcome>> callback) {
        Member predecessor = roster.withInstance(join.instanceId());
        if (!admits(join, predecessor, callback)) {
            return;
        }
        if (predecessor != null) {
            replace(predecessor, join, callback);
        } else if (join.asksForId() && join.instanceId() == null) {
            group.answerOnceSaved(new JoinOutcome.IdRequired(pendingIds.issue(join)), callback);
        } else {
            joinAsNew(JoinRules.newMemberId(join, host.loop()), join, callback);
        }
    }

    private void joinAsNew(String memberId, Join join, Consumer<Result<JoinOutcome>> callback) {
        group.protocolType = join.protocolType();
        rebalances.expectMoreMembers();
        rebalances.join(add(memberId, join), "has joined", callback);
    }

    /** One that brings nothing new has only missed its answer. A leader, though, joins in order to assign afresh. */
    private void rejoin(Member member, Join join, Consumer<Result<JoinOutcome>> callback) {
        boolean isUnchanged = member.profile.protocols().equals(join.protocols());
        boolean wantsToAssign = group.phase == State.STABLE && group.generation.isLedBy(member);
        roster.update(member, Profile.of(join, member.profile.instanceId()));
        if (isUnchanged && !wantsToAssign && group.phase != State.PREPARING_REBALANCE) {
            group.answerOnceSaved(
                    group.joined(member, group.generation.leaderId(), false), member.waitingFor(callback));
        } else {
            rebalances.join(member, isUnchanged ? "leads, and has joined again" : "has new metadata", callback);
        }
    }

    /** A static member has restarted. If the assignment still fits, it takes over its own and nobody else notices. */
    private void replace(Member predecessor, Join join, Consumer<Result<JoinOutcome>> callback) {
        rebalances.dismiss(
                predecessor, ErrorCode.FENCED_INSTANCE.because("a newer member has joined with its group.instance.id"));
        Member member = add(JoinRules.newMemberId(join, host.loop()), join);
        roster.assign(member, predecessor.assignment);
        boolean leads = group.generation.isLedBy(predecessor);
        if (leads) {
            group.generation = group.generation.ledBy(member.id);
        }
        boolean readsTheSame =
                !group.isOfConsumers() || member.profile.subscriptions().equals(predecessor.profile.subscriptions());
        if (group.phase != State.STABLE
                || !readsTheSame
                || (leads && group.leavesPartitionsOut())
                || !roster.electProtocol().equals(group.generation.protocol())) {
            rebalances.join(member, "has restarted", callback);
            return;
        }
        LOG.info(
                "In group {}, member {} has taken the place of {}",
                Text.quote(host.groupName()),
                Text.quote(member.id),
                Text.quote(predecessor.id));
        // A leader that cannot be told to skip the assignment is not told that it leads.
        boolean skips = leads && join.canSkipAssignment();
        String leaderId = leads && !skips ? predecessor.id : group.generation.leaderId();
        group.answerOnceSaved(group.joined(member, leaderId, skips), member.waitingFor(callback));
    }

    private Member add(String memberId, Join join) {
        var member = new Member(memberId, Profile.of(join, join.instanceId()), host.loop(), this::expire);
        roster.add(member);
        return member;
    }

    private Optional<Failure> leave(MemberRef ref) {
        if (pendingIds.take(ref.memberId())) {
            return Optional.empty();
        }
        Member named = ref.memberId().isEmpty() ? roster.withInstance(ref.instanceId()) : null;
        Result<Member> member = named != null ? Result.ok(named) : roster.identify(ref.memberId(), ref.instanceId());
        if (!member.isOk()) {
            return Optional.of(member.failure());
        }
        rebalances.remove(member.value(), named != null ? "was removed by an operator" : "has left");
        return Optional.empty();
    }

    private void expire(Member member) {
        rebalances.remove(member, "was silent for " + member.profile.sessionTimeoutMs() + " ms");
        rebalances.proceed();
    }

    /** Takes a call as a sign of life. It fails if the caller is out of date, or the group is in the given phase. */
    private Optional<Failure> hear(MemberRef ref, State refusingPhase) {
        Result<Member> member = group.current(ref);
        if (!member.isOk()) {
            return Optional.of(member.failure());
        }
        member.value().heard();
        return group.phase == refusingPhase ? Optional.of(Rebalances.UNDER_WAY) : Optional.empty();
    }

    /** If not, the callback has been told why. */
    private boolean admits(Join join, @Nullable Member replaced, Consumer<Result<JoinOutcome>> callback) {
        Optional<Failure> refusal = admission.whyNoJoin(join, replaced);
        refusal.ifPresent(failure -> callback.accept(failure.asResult()));
        return refusal.isEmpty();
    }
}
