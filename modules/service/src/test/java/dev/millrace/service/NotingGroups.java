package dev.millrace.service;

import com.google.protobuf.ByteString;
import dev.millrace.broker.Logs;
import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.Groups;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Membership;
import dev.millrace.coordinator.Offset;
import dev.millrace.coordinator.OffsetsTopic;
import dev.millrace.metadata.MetadataView;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;

/** A coordinator that notes what it is told. Of the groups "0", "1" and "2", each lives in the partition of its name. */
final class NotingGroups implements Groups {
    static final GroupDescription.Member MEMBER = new GroupDescription.Member(
            new MemberRef("m", "pod", 3),
            "client",
            "host",
            "rack",
            List.of("t"),
            "t.*",
            Set.of(RoutingCluster.partition(0)),
            Set.of(RoutingCluster.partition(1)),
            new GroupDescription.ClassicData(ByteString.copyFromUtf8("sent"), ByteString.copyFromUtf8("given")));

    final List<Heartbeat> heartbeats = new ArrayList<>();

    /** The next calls fail with these. */
    final Queue<ErrorCode> troubles = new ArrayDeque<>();

    private final int nodeId;
    private final MetadataView metadata;
    private final List<Long> commits;

    NotingGroups(int nodeId, MetadataView metadata, List<Long> commits) {
        this.nodeId = nodeId;
        this.metadata = metadata;
        this.commits = commits;
    }

    static GroupListing listing(String group) {
        return new GroupListing(group, GroupListing.Kind.CONSUMER, "consumer", GroupListing.State.STABLE, 1);
    }

    @Override
    public void heartbeat(Heartbeat heartbeat, Consumer<Result<Membership>> callback) {
        heartbeats.add(heartbeat);
        callback.accept(served(heartbeat.group(), new Membership("m", nodeId, 100, heartbeat.owned())));
    }

    @Override
    public void commit(
            String group,
            MemberRef member,
            Map<PartitionId, Offset> offsets,
            Consumer<Result<Map<PartitionId, Failure>>> callback) {
        Result<Map<PartitionId, Failure>> result = served(group, Map.of());
        if (result.isOk()) {
            offsets.values().forEach(offset -> commits.add(offset.offset()));
        }
        callback.accept(result);
    }

    @Override
    public void fetchOffsets(
            String group,
            MemberRef member,
            List<PartitionId> partitions,
            Consumer<Result<Map<PartitionId, Offset>>> callback) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void deleteOffsets(
            String group, List<PartitionId> partitions, Consumer<Result<Map<PartitionId, Failure>>> callback) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void describe(String group, Consumer<Result<GroupDescription>> callback) {
        callback.accept(served(group, new GroupDescription(listing(group), nodeId, "range", List.of(MEMBER))));
    }

    @Override
    public void delete(String group, Consumer<Result<GroupListing>> callback) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void list(Consumer<Result<List<GroupListing>>> callback) {
        callback.accept(unlessTroubled(List.of("0", "1", "2").stream()
                .filter(this::coordinates)
                .map(NotingGroups::listing)
                .toList()));
    }

    private <T> Result<T> served(String group, T value) {
        return coordinates(group)
                ? unlessTroubled(value)
                : ErrorCode.NOT_COORDINATOR.because("not here").asResult();
    }

    private <T> Result<T> unlessTroubled(T value) {
        return troubles.isEmpty()
                ? Result.ok(value)
                : troubles.remove().because("trouble").asResult();
    }

    private boolean coordinates(String group) {
        PartitionId home = OffsetsTopic.partitionOf(group, metadata.image()).value();
        return Route.find(metadata.image(), home, Logs.ANY_LEADER_EPOCH).value().leader() == nodeId;
    }
}
