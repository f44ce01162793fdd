package dev.millrace.coordinator.consumer;

import com.google.common.collect.ImmutableSortedSet;
import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.classic.ConsumerProtocol;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import java.util.Set;

/**
 * A member, in the three parts that are stored apart, since they change at different times.
 *
 * @param target what it will be assigned when the group has settled
 */
record Member(String id, Profile profile, Holding holding, Set<PartitionId> target) {
    Member {
        target = ImmutableSortedSet.copyOf(Holding.ORDER, target);
    }

    Member with(Profile next) {
        return new Member(id, next, holding, target);
    }

    Member with(Holding next) {
        return new Member(id, profile, next, target);
    }

    Member withTarget(Set<PartitionId> next) {
        return new Member(id, profile, holding, next);
    }

    /** This member, unless the call comes from a stream that it has left behind. */
    Result<Member> calledBy(MemberRef caller) {
        return caller.stream() >= profile.stream()
                ? Result.ok(this)
                : ErrorCode.FENCED_INSTANCE
                        .because("member " + Text.quote(id) + " has resumed on a later stream")
                        .asResult();
    }

    int epoch() {
        return holding.epoch();
    }

    boolean isClassic() {
        return profile.classic() != null;
    }

    boolean isRevoking() {
        return !holding.revoking().isEmpty();
    }

    boolean isSettled() {
        return holding.isAway()
                || (!isRevoking() && target.equals(holding.assigned().keySet()));
    }

    GroupDescription.Member describe(MetadataImage image) {
        Set<PartitionId> assignment =
                holding.isAway() ? target : holding.assigned().keySet();
        Profile.Classic classic = profile.classic();
        return new GroupDescription.Member(
                new MemberRef(id, profile.instanceId(), epoch()),
                profile.clientId(),
                profile.clientHost(),
                profile.rack(),
                profile.subscription().topics(),
                profile.subscription().pattern(),
                assignment,
                target,
                classic == null
                        ? null
                        : new GroupDescription.ClassicData(
                                classic.metadata(),
                                ConsumerProtocol.writeAssignment(classic.version(), assignment, image)));
    }
}
