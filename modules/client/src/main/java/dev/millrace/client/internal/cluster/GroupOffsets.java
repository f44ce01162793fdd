package dev.millrace.client.internal.cluster;

import dev.millrace.client.CommittedOffset;
import dev.millrace.client.TopicPartition;
import dev.millrace.proto.v1.CommitOffsetsRequest;
import dev.millrace.proto.v1.DeleteOffsetsRequest;
import dev.millrace.proto.v1.FetchOffsetsRequest;
import dev.millrace.proto.v1.GroupOffset;
import dev.millrace.proto.v1.GroupServiceGrpc;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads and changes a group's offsets from outside the group, through any node. */
public final class GroupOffsets {
    private final Requests requests;
    private final String group;

    public GroupOffsets(Requests requests, String group) {
        this.requests = requests;
        this.group = group;
    }

    public static CommittedOffset committed(GroupOffset offset) {
        int leaderEpoch = offset.hasLeaderEpoch() ? offset.getLeaderEpoch() : CommittedOffset.NO_LEADER_EPOCH;
        return new CommittedOffset(offset.getOffset(), leaderEpoch, offset.getMetadata());
    }

    public <T> CompletableFuture<Map<TopicPartition, T>> fetchAll(Function<GroupOffset, T> value) {
        return fetch(List.of(), value);
    }

    public CompletableFuture<Map<TopicPartition, CommittedOffset>> fetch(List<TopicPartition> partitions) {
        return partitions.isEmpty()
                ? CompletableFuture.completedFuture(Map.of())
                : fetch(partitions, GroupOffsets::committed);
    }

    private <T> CompletableFuture<Map<TopicPartition, T>> fetch(
            List<TopicPartition> partitions, Function<GroupOffset, T> value) {
        var request = FetchOffsetsRequest.newBuilder().setGroup(group);
        partitions.forEach(partition ->
                request.addPartitionsBuilder().setTopic(partition.topic()).setPartition(partition.index()));
        return requests.read(GroupServiceGrpc.getFetchOffsetsMethod(), request.build())
                .thenApply(answer -> {
                    Map<TopicPartition, T> offsets = new LinkedHashMap<>();
                    answer.getOffsetsList()
                            .forEach(each -> offsets.put(
                                    new TopicPartition(each.getTopic(), each.getPartition()), value.apply(each)));
                    return offsets;
                });
    }

    public CompletableFuture<@Nullable Void> set(Map<TopicPartition, Long> offsets) {
        if (offsets.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        var request = CommitOffsetsRequest.newBuilder().setGroup(group);
        offsets.forEach((partition, offset) -> request.addOffsetsBuilder()
                .setTopic(partition.topic())
                .setPartition(partition.index())
                .setOffset(offset));
        return requests.change(GroupServiceGrpc.getCommitOffsetsMethod(), request.build())
                .thenAccept(answer ->
                        PartitionErrors.requireNone(answer.getErrorsList(), "set the offset of", offsets.size()));
    }

    public CompletableFuture<@Nullable Void> delete(Set<TopicPartition> partitions) {
        if (partitions.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        var request = DeleteOffsetsRequest.newBuilder().setGroup(group);
        partitions.forEach(partition ->
                request.addPartitionsBuilder().setTopic(partition.topic()).setPartition(partition.index()));
        return requests.change(GroupServiceGrpc.getDeleteOffsetsMethod(), request.build())
                .thenAccept(answer ->
                        PartitionErrors.requireNone(answer.getErrorsList(), "delete the offset of", partitions.size()));
    }
}
