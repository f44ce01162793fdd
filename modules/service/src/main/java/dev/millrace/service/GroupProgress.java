package dev.millrace.service;

import dev.millrace.broker.Logs;
import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Offset;
import dev.millrace.coordinator.OffsetsTopic;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.service.Lags.Lag;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A group, and how far behind it is.
 *
 * @param coordinator a node's id, or -1 if it has just lost the role
 * @param partitions those that have an offset or an owner, by topic name and index
 */
public record GroupProgress(GroupDescription group, int coordinator, List<Partition> partitions) {
    /**
     * The group's progress in one partition.
     *
     * @param owner a member's id
     * @param lag with no offset, only its end means anything
     */
    public record Partition(
            String topic,
            int index,
            @Nullable String owner,
            @Nullable Offset offset,
            Result<Lag> lag) {}

    /** A partition whose leader does not answer within {@code lagTimeoutMs} has a failure for its lag. */
    public static void find(
            Service service, String group, long lagTimeoutMs, Consumer<Result<GroupProgress>> callback) {
        service.routedGroups().describe(group, described -> {
            if (!described.isOk()) {
                callback.accept(described.failure().asResult());
                return;
            }
            service.routedGroups().fetchOffsets(group, MemberRef.OUTSIDER, null, offsets -> {
                if (offsets.isOk()) {
                    measure(service, described.value(), offsets.value(), lagTimeoutMs, callback);
                } else {
                    callback.accept(offsets.failure().asResult());
                }
            });
        });
    }

    private static void measure(
            Service service,
            GroupDescription group,
            Map<PartitionId, Offset> offsets,
            long timeoutMs,
            Consumer<Result<GroupProgress>> callback) {
        MetadataImage image = service.metadata().image();
        Result<Route> route = OffsetsTopic.partitionOf(group.listing().name(), image)
                .flatMap(home -> Route.find(image, home, Logs.ANY_LEADER_EPOCH));
        int coordinator = route.isOk() ? route.value().leader() : PartitionState.NO_LEADER;
        Map<PartitionId, String> owners = new HashMap<>();
        for (GroupDescription.Member member : group.members()) {
            member.assignment().forEach(id -> owners.put(id, member.ref().memberId()));
        }
        Set<PartitionId> partitions = new HashSet<>(offsets.keySet());
        partitions.addAll(owners.keySet());
        Gather.<NamedPartition, Partition>all(
                NamedPartition.sorted(partitions, image),
                (named, onMeasured) -> {
                    Offset offset = offsets.get(named.id());
                    long from = offset == null ? Long.MAX_VALUE : offset.offset();
                    service.lags()
                            .findLag(
                                    named.id(),
                                    from,
                                    timeoutMs,
                                    lag -> onMeasured.accept(new Partition(
                                            named.topic(), named.id().index(), owners.get(named.id()), offset, lag)));
                },
                measured -> callback.accept(Result.ok(new GroupProgress(group, coordinator, measured))));
    }
}
