package dev.millrace.coordinator.consumer;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.ClassicGroups.Join;
import dev.millrace.coordinator.ClassicGroups.JoinOutcome;
import dev.millrace.coordinator.ClassicGroups.Sync;
import dev.millrace.coordinator.ClassicGroups.Synced;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.classic.ClassicSnapshot;
import dev.millrace.coordinator.classic.ConsumerProtocol;
import dev.millrace.coordinator.classic.JoinRules;
import dev.millrace.coordinator.classic.PendingIds;
import dev.millrace.coordinator.group.GroupHost;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Serves classic members in a group whose coordinator assigns. Each has its epoch for a generation, and is never the
 * leader. It is asked to join again only when its own partitions change, and its join waits for nobody.
 */
final class ClassicCalls {
    private final GroupHost host;
    private final LiveGroup group;
    private final Roster roster;
    private final PendingIds pendingIds;

    ClassicCalls(GroupHost host, LiveGroup group) {
        this.host = host;
        this.group = group;
        roster = group.roster();
        pendingIds = new PendingIds(host.loop());
    }

    Result<JoinOutcome> join(Join join) {
        Optional<Failure> refusal = JoinRules.whyInvalid(join, host.settings()).or(() -> whyNotThisMember(join));
        if (refusal.isPresent()) {
            return refusal.get().asResult();
        }
        if (!join.protocolType().equals(ConsumerProtocol.TYPE)) {
            return ClassicConsumer.refuseType(join.protocolType());
        }
        if (join.memberId().isEmpty() && join.asksForId() && join.instanceId() == null) {
            return pendingIds.size() < host.settings().membersMax()
                    ? Result.ok(new JoinOutcome.IdRequired(pendingIds.issue(join)))
                    : group.full().asResult();
        }
        String id = join.memberId().isEmpty() ? JoinRules.newMemberId(join, host.loop()) : join.memberId();
        ClassicSnapshot.Member joiner = new ClassicSnapshot.Member(
                id,
                join.instanceId(),
                join.clientId(),
                join.clientHost(),
                join.sessionTimeoutMs(),
                join.rebalanceTimeoutMs(),
                join.protocols(),
                ByteString.EMPTY);
        return ClassicConsumer.read(joiner, join.protocols().get(0), host.image())
                .flatMap(consumer ->
                        group.admit(id, consumer.profile()).map(member -> nextGeneration(member, consumer.owned())));
    }

    Result<Synced> sync(Sync sync) {
        return inGeneration(sync.member()).map(member -> {
            Profile.Classic classic = Objects.requireNonNull(member.profile().classic());
            ByteString assignment = ConsumerProtocol.writeAssignment(
                    classic.version(), member.holding().assigned().keySet(), host.image());
            return new Synced(ConsumerProtocol.TYPE, classic.protocol(), assignment);
        });
    }

    Result<Member> heartbeat(MemberRef caller) {
        return inGeneration(caller).flatMap(member -> {
            boolean mustJoin = member.isRevoking() || roster.canMove(member);
            group.awaitRebalance(member, mustJoin);
            return mustJoin
                    ? ErrorCode.REBALANCE_IN_PROGRESS
                            .because("the member's partitions are changing; join again")
                            .asResult()
                    : Result.ok(member);
        });
    }

    /** An operator removes members of either protocol this way, and may name a static one by its instance id alone. */
    Optional<Failure> leave(MemberRef leaver) {
        Member instance = roster.instance(leaver.instanceId());
        Result<Member> member =
                leaver.memberId().isEmpty() && instance != null ? Result.ok(instance) : roster.find(leaver);
        if (!member.isOk()) {
            return Optional.of(member.failure());
        }
        group.remove(member.value(), "left");
        return Optional.empty();
    }

    void close() {
        pendingIds.clear();
    }

    /** A member that was dropped is refused its old id: that is how it learns that it has lost its partitions. */
    private Optional<Failure> whyNotThisMember(Join join) {
        Member namesake = roster.instance(join.instanceId());
        if (namesake != null && join.memberId().isEmpty()) {
            return namesake.isClassic() || namesake.holding().isAway()
                    ? Optional.empty()
                    : Optional.of(ErrorCode.FENCED_INSTANCE.because(
                            "member " + Text.quote(namesake.id()) + " has this instance id; stop it first"));
        }
        Result<Member> known = caller(new MemberRef(join.memberId(), join.instanceId(), 0));
        boolean isNew = namesake == null && (join.memberId().isEmpty() || pendingIds.take(join.memberId()));
        return isNew || known.isOk() ? Optional.empty() : Optional.of(known.failure());
    }

    private JoinOutcome nextGeneration(Member admitted, Set<PartitionId> owned) {
        Member released = roster.put(admitted.with(admitted.holding().keeping(owned)));
        Member member = roster.move(released, roster.nextEpochOf(released));
        group.heardFrom(member);
        group.awaitRebalance(member, false);
        group.awaitRebalance(member, member.isRevoking());
        String protocol = Objects.requireNonNull(member.profile().classic()).protocol();
        return new JoinOutcome.Joined(
                member.id(), member.epoch(), ConsumerProtocol.TYPE, protocol, "", false, List.of());
    }

    private Result<Member> caller(MemberRef caller) {
        return roster.find(caller)
                .flatMap(member -> member.isClassic()
                        ? Result.ok(member)
                        : Roster.unknown(caller).asResult());
    }

    private Result<Member> inGeneration(MemberRef caller) {
        return caller(caller).flatMap(member -> {
            if (caller.epoch() != member.epoch()) {
                return ErrorCode.ILLEGAL_GENERATION
                        .because("the member is in generation " + member.epoch() + ", not " + caller.epoch()
                                + "; join again")
                        .asResult();
            }
            group.heardFrom(member);
            return Result.ok(member);
        });
    }
}
