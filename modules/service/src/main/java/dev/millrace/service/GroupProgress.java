package dev.millrace.service;

import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Offset;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.service.Lags.Lag;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A group, and how far behind it is.
 *
 * @param partitions those that have an offset or an owner, by topic name and index
 */
public record GroupProgress(GroupDescription group, List<Partition> partitions) {
    /**
     * The group's progress in one partition.
     *
     * @param owner a member's id
     * @param lag with no offset, only its end means anything
     */
    public record Partition(String topic, int index, @Nullable String owner, @Nullable Offset offset, Result<Lag> lag) {}

    private record Named(String topic, PartitionId id) {}

    /** A partition whose leader does not answer within {@code lagTimeoutMs} has a failure for its lag. */
    public static void find(Service service, String group, long lagTimeoutMs, Consumer<Result<GroupProgress>> callback) {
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
        Map<PartitionId, String> owners = new HashMap<>();
        for (GroupDescription.Member member : group.members()) {
            member.assignment().forEach(id -> owners.put(id, member.ref().memberId()));
        }
        List<Named> partitions = Stream.concat(offsets.keySet().stream(), owners.keySet().stream())
                .distinct()
                .flatMap(id -> {
                    Topic topic = service.metadata().image().topic(id.topicId());
                    return topic == null ? Stream.empty() : Stream.of(new Named(topic.name(), id));
                })
                .sorted(Comparator.comparing(Named::topic).thenComparingInt(named -> named.id.index()))
                .toList();
        Gather.<Named, Partition>all(
                partitions,
                (named, onMeasured) -> {
                    Offset offset = offsets.get(named.id);
                    long from = offset == null ? Long.MAX_VALUE : offset.offset();
                    service.lags()
                            .findLag(named.id, from, timeoutMs, lag -> onMeasured.accept(
                                    new Partition(named.topic, named.id.index(), owners.get(named.id), offset, lag)));
                },
                measured -> callback.accept(Result.ok(new GroupProgress(group, measured))));
    }
}
