package dev.millrace.coordinator.consumer;

import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Membership;
import dev.millrace.coordinator.group.GroupHost;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import dev.millrace.runtime.Timer;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Serves the members that speak the consumer protocol. */
final class Heartbeats {
    /** While partitions are changing hands, each step waits for a heartbeat. */
    private static final int UNSETTLED_INTERVAL_MS = 100;

    /** A large group is hurried less, so that it sends about this many heartbeats a millisecond. */
    private static final int UNSETTLED_PER_MS = 2;

    /** A member sends its next heartbeat when the last is answered, and must have time to try again. */
    private static final int HEARTBEATS_PER_SESSION = 3;

    private final GroupHost host;
    private final LiveGroup group;
    private final Roster roster;

    Heartbeats(GroupHost host, LiveGroup group) {
        this.host = host;
        this.group = group;
        roster = group.roster();
    }

    void serve(Heartbeat heartbeat, Consumer<Result<Membership>> callback) {
        Member known = roster.member(heartbeat.member().memberId());
        String knownPattern =
                known == null ? "" : known.profile().subscription().pattern();
        Optional<Failure> invalid = HeartbeatRules.whyInvalid(heartbeat, knownPattern, host.settings());
        if (invalid.isPresent()) {
            group.reply(callback, invalid.get().asResult());
        } else if (heartbeat.member().epoch() < Heartbeat.JOIN) {
            group.reply(callback, caller(heartbeat).map(member -> leave(member, heartbeat.member())));
        } else {
            Result<Member> served = heartbeat.member().epoch() == Heartbeat.JOIN
                    ? join(heartbeat)
                    : caller(heartbeat).flatMap(member -> stay(member, heartbeat));
            if (served.isOk() && heartbeat.sessionTimeoutMs() >= 0) {
                group.lease(served.value());
            }
            if (served.isOk() && heartbeat.maxWaitMs() > 0 && !hasNews(served.value(), heartbeat)) {
                group.park(served.value().id(), new Parked(served.value(), heartbeat, callback));
            } else {
                group.reply(callback, served.map(member -> membership(member, heartbeat)));
            }
        }
    }

    private Result<Member> caller(Heartbeat heartbeat) {
        return roster.find(heartbeat.member())
                .flatMap(member ->
                        member.isClassic() ? Roster.unknown(heartbeat.member()).asResult() : Result.ok(member));
    }

    private Result<Member> join(Heartbeat heartbeat) {
        MemberRef caller = heartbeat.member();
        String id = caller.memberId().isEmpty() ? host.loop().randomUuid().toString() : caller.memberId();
        Member known = roster.member(id);
        if (known != null && !known.calledBy(caller).isOk()) {
            return known.calledBy(caller);
        }
        Member namesake = roster.instance(caller.instanceId());
        // A static member of the classic protocol never says that it leaves, so its successor does not wait for that.
        if (namesake != null && !namesake.id().equals(id) && !namesake.holding().isAway() && !namesake.isClassic()) {
            return ErrorCode.INSTANCE_IN_USE
                    .because("member " + Text.quote(namesake.id()) + " has this instance id; stop it, or wait the "
                            + namesake.profile().sessionTimeoutMs() + " ms of its session")
                    .asResult();
        }
        return group.admit(id, Profile.of(heartbeat, host.settings())).map(this::beginMembership);
    }

    private Member beginMembership(Member admitted) {
        group.unpark(admitted.id())
                .ifPresent(waiter -> waiter.fail(ErrorCode.FENCED_MEMBER.because("the member has joined again")));
        int epoch = roster.nextEpochOf(admitted);
        Member member = roster.move(admitted.with(admitted.holding().rejoined(epoch)), epoch);
        group.heardFrom(member);
        group.awaitRebalance(member, member.isRevoking());
        return member;
    }

    private Result<Member> stay(Member known, Heartbeat heartbeat) {
        Optional<Failure> fenced = group.whyFenced(known);
        if (fenced.isPresent()) {
            return fenced.get().asResult();
        }
        int epoch = heartbeat.member().epoch();
        if (!isCurrentMembership(known, heartbeat)) {
            return ErrorCode.FENCED_MEMBER
                    .because("the member is in epoch " + known.epoch() + ", and what it had in epoch " + epoch
                            + " is not its own now; give up its partitions and join again")
                    .asResult();
        }
        group.unpark(known.id()).ifPresent(waiter -> waiter.answer(known));
        Member member = group.update(known, known.profile().updatedBy(heartbeat));
        group.heardFrom(member);
        if (epoch < member.epoch()) {
            return Result.ok(member);
        }
        member = roster.put(member.with(member.holding().confirmed(heartbeat.owned())));
        group.awaitRebalance(member, member.isRevoking());
        return Result.ok(advance(member));
    }

    /** A member that is behind has only missed replies, unless it claims what it has since given up. */
    private static boolean isCurrentMembership(Member member, Heartbeat heartbeat) {
        int epoch = heartbeat.member().epoch();
        Holding holding = member.holding();
        if (epoch >= holding.epoch()) {
            return epoch == holding.epoch();
        }
        Set<PartitionId> owned = Objects.requireNonNullElse(heartbeat.owned(), Set.of());
        return epoch >= holding.joinEpoch()
                && owned.stream().allMatch(partition -> holding.hasHeldSince(partition, epoch));
    }

    private Member advance(Member member) {
        if (!roster.canMove(member)) {
            return member;
        }
        Member moved = roster.move(member, roster.nextEpochOf(member));
        group.awaitRebalance(moved, moved.isRevoking());
        return moved;
    }

    /** The rest of the heartbeat is ignored: Kafka's Java client unsubscribes as it leaves, even for now. */
    private Membership leave(Member member, MemberRef caller) {
        if (caller.epoch() == Heartbeat.LEAVE_FOR_NOW && member.profile().instanceId() != null) {
            group.unpark(member.id())
                    .ifPresent(waiter -> waiter.fail(ErrorCode.FENCED_MEMBER.because("the member has left for now")));
            roster.put(member.with(Holding.AWAY).with(member.profile().onStream(caller.stream())));
            group.heardFrom(member);
            group.awaitRebalance(member, false);
            group.log(member, "left for now");
        } else {
            group.remove(member, "left");
        }
        return new Membership(member.id(), caller.epoch(), 0, null);
    }

    private static boolean hasNews(Member member, Heartbeat heartbeat) {
        return member.epoch() != heartbeat.member().epoch();
    }

    private Membership membership(Member member, Heartbeat heartbeat) {
        Set<PartitionId> assigned = member.holding().assigned().keySet();
        boolean knows = !hasNews(member, heartbeat)
                && (heartbeat.owned() == null || heartbeat.owned().equals(assigned));
        int intervalMs = Math.min(host.settings().heartbeatIntervalMs(), longestWaitMs(member));
        if (!group.isSettled()) {
            int hurriedMs = Math.max(UNSETTLED_INTERVAL_MS, roster.members().size() / UNSETTLED_PER_MS);
            intervalMs = Math.min(intervalMs, hurriedMs);
        }
        return new Membership(member.id(), member.epoch(), intervalMs, knows ? null : assigned);
    }

    private static int longestWaitMs(Member member) {
        return member.profile().sessionTimeoutMs() / HEARTBEATS_PER_SESSION;
    }

    /** A heartbeat that waits for a new epoch. The session runs on from its arrival. */
    private final class Parked implements LiveGroup.Waiter {
        private final Heartbeat heartbeat;
        private final Consumer<Result<Membership>> callback;
        private final Timer timer;

        Parked(Member member, Heartbeat heartbeat, Consumer<Result<Membership>> callback) {
            this.heartbeat = heartbeat;
            this.callback = callback;
            String id = member.id();
            timer = host.loop().schedule(Math.min(heartbeat.maxWaitMs(), longestWaitMs(member)), () -> {
                group.unpark(id).ifPresent(waiter -> waiter.answer(Objects.requireNonNull(roster.member(id))));
                group.publish();
            });
        }

        @Override
        public void stirred(Member member) {
            Member advanced = advance(member);
            if (hasNews(advanced, heartbeat)) {
                group.unpark(member.id());
                answer(advanced);
            }
        }

        @Override
        public void answer(Member member) {
            timer.cancel();
            group.reply(callback, Result.ok(membership(member, heartbeat)));
        }

        @Override
        public void fail(Failure why) {
            timer.cancel();
            group.reply(callback, why.asResult());
        }
    }
}
