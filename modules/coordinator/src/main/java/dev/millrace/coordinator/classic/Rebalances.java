package dev.millrace.coordinator.classic;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.ClassicGroups.JoinOutcome;
import dev.millrace.coordinator.ClassicGroups.Synced;
import dev.millrace.coordinator.GroupListing.State;
import dev.millrace.coordinator.group.Deadline;
import dev.millrace.coordinator.group.GroupHost;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a group from one generation to the next, and is the one place where its phase changes. Joins are held until all
 * members have made one; then syncs are held until the leader's brings the assignments.
 */
final class Rebalances {
    static final Failure UNDER_WAY = ErrorCode.REBALANCE_IN_PROGRESS.because("the group is rebalancing; join it again");

    /** How long a round that is otherwise complete waits for the second step of a first join. */
    static final long STRAGGLER_WAIT_MS = 1000;

    private static final Logger LOG = LoggerFactory.getLogger(Rebalances.class);

    private final GroupHost host;
    private final GroupState group;
    private final Roster roster;
    private final PendingIds pendingIds;
    private final HeldCalls<JoinOutcome> joins = new HeldCalls<>();
    private final HeldCalls<Synced> syncs = new HeldCalls<>();
    private final Set<Member> unsynced = new LinkedHashSet<>();
    private final Deadline joinDeadline;
    private final Deadline syncDeadline;
    private final Deadline initialDelay;
    private final Deadline stragglerWait;

    Rebalances(GroupHost host, GroupState group, PendingIds pendingIds) {
        this.host = host;
        this.group = group;
        this.roster = group.roster;
        this.pendingIds = pendingIds;
        joinDeadline = new Deadline(host.loop(), this::joinsTimedOut);
        syncDeadline = new Deadline(host.loop(), this::syncsTimedOut);
        initialDelay = new Deadline(host.loop(), this::advance);
        stragglerWait = new Deadline(host.loop(), this::stopWaitingForStragglers);
    }

    /** Asks every member to join, unless that has been done. */
    void begin(String reason) {
        if (group.phase == State.PREPARING_REBALANCE) {
            return;
        }
        LOG.info("Group {} is rebalancing after generation {}: {}", name(), group.generation.number(), reason);
        group.phase = State.PREPARING_REBALANCE;
        unsynced.clear();
        syncDeadline.cancel();
        joinDeadline.renew(timeoutMs());
        syncs.failAll(UNDER_WAY);
    }

    /** A group that was empty waits for more members, for as long as they keep coming. */
    void expectMoreMembers() {
        int delayMs = host.settings().initialRebalanceDelayMs();
        if (delayMs > 0 && (group.phase == State.EMPTY || initialDelay.isRunning())) {
            initialDelay.renew(delayMs);
        }
    }

    void join(Member member, String reason, Consumer<Result<JoinOutcome>> callback) {
        begin("member " + Text.quote(member.id) + " " + reason);
        joins.hold(member, callback);
        advance();
    }

    /** For a member of the current generation, when no joins are awaited. */
    void sync(Member member, Map<String, ByteString> assignments, Consumer<Result<Synced>> callback) {
        unsynced.remove(member);
        if (group.phase == State.STABLE) {
            group.answerOnceSaved(group.synced(member), member.waitingFor(callback));
            return;
        }
        syncs.hold(member, callback);
        if (group.generation.isLedBy(member)) {
            roster.members().forEach(each -> roster.assign(each, assignments.getOrDefault(each.id, ByteString.EMPTY)));
            group.phase = State.STABLE;
            LOG.info(
                    "Group {} is stable in generation {}, with {} member(s) using {}",
                    name(),
                    group.generation.number(),
                    roster.size(),
                    Text.quote(group.generation.protocol()));
            release(syncs, group::synced);
        }
    }

    /** Takes a member out, and fails its calls. No rebalance follows from this alone. */
    void dismiss(Member member, Failure why) {
        roster.remove(member);
        unsynced.remove(member);
        joins.fail(member, why);
        syncs.fail(member, why);
    }

    /** Takes a member out, so that the others must rebalance. The caller goes on to {@link #advance} and save. */
    void remove(Member member, String reason) {
        String event = "member " + Text.quote(member.id) + " " + reason;
        if (group.phase == State.PREPARING_REBALANCE) {
            LOG.info("In group {}, {}", name(), event);
        }
        dismiss(member, ErrorCode.UNKNOWN_MEMBER.because(event));
        begin(event);
    }

    /** Goes on without the members that were removed, and records that they are gone. */
    void proceed() {
        advance();
        group.save(failure -> {});
    }

    void close(Failure why) {
        stopWaitingForJoins();
        syncDeadline.cancel();
        joins.failAll(why);
        syncs.failAll(why);
    }

    /** Makes the next generation, if nobody is left to wait for. */
    void advance() {
        if (group.phase != State.PREPARING_REBALANCE || !haveAllJoined()) {
            return;
        }
        if (roster.size() == 0 || (pendingIds.size() == 0 && !initialDelay.isRunning())) {
            complete();
        } else if (!initialDelay.isRunning() && !stragglerWait.isRunning()) {
            stragglerWait.renew(STRAGGLER_WAIT_MS);
        }
    }

    private boolean haveAllJoined() {
        return joins.callers().size() == roster.size();
    }

    private void stopWaitingForStragglers() {
        if (haveAllJoined()) {
            complete();
        }
    }

    /** A static member that has not joined keeps its place, and is assigned to, for as long as its session lasts. */
    private void joinsTimedOut() {
        for (Member member : List.copyOf(roster.members())) {
            if (member.profile.instanceId() == null && !joins.callers().contains(member)) {
                remove(member, "did not join within the rebalance time-out");
            }
        }
        if (roster.size() > 0 && joins.callers().isEmpty()) {
            joinDeadline.renew(Math.max(timeoutMs(), STRAGGLER_WAIT_MS));
            proceed();
        } else {
            complete();
        }
    }

    private void syncsTimedOut() {
        if (!unsynced.isEmpty()) {
            List.copyOf(unsynced).forEach(member -> remove(member, "did not sync within the rebalance time-out"));
            proceed();
        }
    }

    private void complete() {
        stopWaitingForJoins();
        if (roster.size() == 0) {
            group.generation = group.generation.next("", "");
            group.phase = State.EMPTY;
            LOG.info("Group {} is empty in generation {}", name(), group.generation.number());
        } else {
            group.generation = group.generation.next(roster.electProtocol(), chooseLeader().id);
            group.phase = State.COMPLETING_REBALANCE;
            unsynced.addAll(roster.members());
            syncDeadline.renew(timeoutMs());
            host.rebalanced();
        }
        release(joins, member -> group.joined(member, group.generation.leaderId(), false));
    }

    /** A leader stays if it can: some assignors remember what they did. */
    private Member chooseLeader() {
        return joins.callers().stream()
                .filter(group.generation::isLedBy)
                .findFirst()
                .orElseGet(() -> joins.callers().iterator().next());
    }

    /** Answers as of now, but only once that is committed: what a member has heard, the next coordinator knows. */
    private <T> void release(HeldCalls<T> held, Function<Member, T> answerOf) {
        List<Consumer<Optional<Failure>>> replies = new ArrayList<>();
        held.takeAll().forEach((member, callback) -> replies.add(GroupState.reply(answerOf.apply(member), callback)));
        group.save(failure -> replies.forEach(reply -> reply.accept(failure)));
    }

    private void stopWaitingForJoins() {
        joinDeadline.cancel();
        initialDelay.cancel();
        stragglerWait.cancel();
    }

    private int timeoutMs() {
        return roster.members().stream()
                .mapToInt(member -> member.profile.rebalanceTimeoutMs())
                .max()
                .orElse(0);
    }

    private String name() {
        return Text.quote(host.groupName());
    }
}
