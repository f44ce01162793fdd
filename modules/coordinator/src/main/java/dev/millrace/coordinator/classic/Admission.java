package dev.millrace.coordinator.classic;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.ClassicGroups.Join;
import dev.millrace.coordinator.ClassicGroups.Sync;
import dev.millrace.coordinator.GroupListing.State;
import dev.millrace.coordinator.GroupSettings;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.runtime.Text;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Whether a join or a sync fits the group as it is. Changes nothing. */
final class Admission {
    /** Of all members' metadata and assignments, which must fit in one write together with their keys. */
    static final int BYTES_MAX = 7 << 20;

    private final GroupSettings settings;
    private final GroupState group;
    private final Roster roster;
    private final PendingIds pendingIds;

    Admission(GroupSettings settings, GroupState group, PendingIds pendingIds) {
        this.settings = settings;
        this.group = group;
        this.roster = group.roster;
        this.pendingIds = pendingIds;
    }

    /** {@code replaced} is the member whose place the joiner would take: itself, or an earlier instance. */
    Optional<Failure> whyNoJoin(Join join, @Nullable Member replaced) {
        Profile profile = Profile.of(join, join.instanceId());
        if (roster.size() > 0 && !join.protocolType().equals(group.protocolType)) {
            return Optional.of(ErrorCode.INCONSISTENT_GROUP_PROTOCOL.because("the group's protocol type is "
                    + Text.quote(group.protocolType) + ", not " + Text.quote(join.protocolType())
                    + "; use another group.id"));
        }
        if (!roster.sharesProtocolWith(profile, replaced)) {
            return Optional.of(ErrorCode.INCONSISTENT_GROUP_PROTOCOL.because(
                    "no protocol that it offers is offered by every member; add one to partition.assignment.strategy"));
        }
        int membersMax = settings.membersMax();
        if (replaced == null && roster.size() + pendingIds.size() >= membersMax) {
            return Optional.of(ErrorCode.GROUP_FULL.because(
                    "the group has " + membersMax + " members, which is all that group.max.size allows"));
        }
        return whyTooLarge(profile.sizeBytes() - (replaced == null ? 0 : replaced.profile.sizeBytes()));
    }

    Optional<Failure> whyNoSync(Member member, Sync sync) {
        if ((sync.protocolType() != null && !sync.protocolType().equals(group.protocolType))
                || (sync.protocol() != null && !sync.protocol().equals(group.generation.protocol()))) {
            return Optional.of(ErrorCode.INCONSISTENT_GROUP_PROTOCOL.because("this generation uses "
                    + Text.quote(group.generation.protocol()) + " of " + Text.quote(group.protocolType)));
        }
        if (group.phase == State.PREPARING_REBALANCE) {
            return Optional.of(Rebalances.UNDER_WAY);
        }
        if (group.phase == State.STABLE || !group.generation.isLedBy(member)) {
            return Optional.empty();
        }
        return whyTooLarge(roster.members().stream()
                .mapToLong(each -> sync.assignments()
                                .getOrDefault(each.id, ByteString.EMPTY)
                                .size()
                        - each.assignment.size())
                .sum());
    }

    private Optional<Failure> whyTooLarge(long moreBytes) {
        long bytes = roster.sizeBytes() + moreBytes;
        return bytes <= BYTES_MAX
                ? Optional.empty()
                : Optional.of(ErrorCode.GROUP_FULL.because("the members' metadata and assignments would take " + bytes
                        + " bytes, and the limit is " + BYTES_MAX + "; split the group"));
    }
}
