package dev.millrace.chaos.sim;

import dev.millrace.chaos.history.Commit;
import dev.millrace.chaos.history.Partition;
import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.Groups;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Offset;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** An operator who watches a group through any broker, and now and then tries to set it back. */
final class Outsider {
    private static final String NAME = "an operator";

    private final GroupTerms group;
    private final RandomGenerator random;
    private final Map<PartitionId, Long> offsets = new HashMap<>();
    private @Nullable GroupListing listing;

    Outsider(GroupTerms group) {
        this.group = group;
        this.random = group.cluster().simulation().random();
    }

    /** As it was last told. */
    OptionalLong offset(PartitionId id) {
        Long offset = offsets.get(id);
        return offset == null ? OptionalLong.empty() : OptionalLong.of(offset);
    }

    /** As it was last told. */
    boolean sawStable(int memberCount) {
        return listing != null && listing.state() == GroupListing.State.STABLE && listing.memberCount() == memberCount;
    }

    void look() {
        group.cluster().onAnyServingBroker(service -> {
            fetchOffsets(service.routedGroups());
            service.routedGroups().describe(group.name(), described -> {
                if (described.isOk()) {
                    check(described.value());
                }
            });
        });
    }

    void setBack() {
        PartitionId id = Nemesis.pick(group.topics().partitionsOf(Plan.SAFE_TOPIC), random);
        Partition partition = group.topics().inHistory(id);
        long offset = Math.max(0, group.history().readEnd(partition) - random.nextInt(50));
        group.cluster().onAnyServingBroker(service -> {
            Commit commit = group.history().commitFromOutside(NAME, partition, offset);
            Map<PartitionId, Offset> wanted = Map.of(id, new Offset(offset, -1, NAME));
            service.routedGroups().commit(group.name(), MemberRef.OUTSIDER, wanted, refused -> {
                if (refused.isOk() && refused.value().isEmpty()) {
                    commit.succeeded();
                    group.count(RarePath.COMMIT_FROM_OUTSIDE);
                } else if (refused.isOk() || refused.failure().code() != ErrorCode.TIMED_OUT) {
                    commit.failed();
                }
            });
        });
    }

    private void fetchOffsets(Groups groups) {
        Map<PartitionId, Consumer<OptionalLong>> lookUps = new LinkedHashMap<>();
        group.topics()
                .partitions()
                .forEach(id -> lookUps.put(
                        id, group.history().lookUp(NAME, group.topics().inHistory(id))));
        List<PartitionId> asked = random.nextBoolean() ? null : List.copyOf(lookUps.keySet());
        groups.fetchOffsets(group.name(), MemberRef.OUTSIDER, asked, found -> {
            if (found.isOk()) {
                lookUps.forEach((id, lookUp) -> {
                    Offset offset = found.value().get(id);
                    offsets.compute(id, (same, before) -> offset == null ? null : offset.offset());
                    lookUp.accept(offset(id));
                });
            }
        });
    }

    /** In the consumer protocol the coordinator itself knows who owns what. */
    private void check(GroupDescription description) {
        listing = description.listing();
        if (listing.kind() != GroupListing.Kind.CONSUMER) {
            return;
        }
        Set<PartitionId> owned = new HashSet<>();
        for (GroupDescription.Member member : description.members()) {
            boolean isAway = member.ref().epoch() == Heartbeat.LEAVE_FOR_NOW; // It is shown with what waits for it.
            if (!isAway && !member.assignment().stream().allMatch(owned::add)) {
                throw new AssertionError("the coordinator gives a partition two owners: " + description);
            }
            if (member.classic() != null) {
                group.count(RarePath.MIXED_GROUP);
            }
        }
    }

    @Override
    public String toString() {
        return listing + " at " + offsets;
    }
}
