package dev.millrace.client.internal.cluster;

import dev.millrace.client.TopicPartition;
import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.Error;
import dev.millrace.proto.v1.FindOffsetsRequest;
import dev.millrace.proto.v1.FindOffsetsResponse;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.OffsetQuery;
import dev.millrace.proto.v1.OffsetResult;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Finds offsets through any node, which asks the leaders. */
public final class Offsets {
    private final Requests requests;

    public Offsets(Requests requests) {
        this.requests = requests;
    }

    /** In the order given. */
    public CompletableFuture<Map<TopicPartition, Long>> atEdge(List<TopicPartition> partitions, Edge edge) {
        return find(partitions, OffsetQuery.newBuilder().setEdge(edge));
    }

    /** The first record at or after the time, or else the end: one taken beforehand, so that no record falls between. */
    public CompletableFuture<Map<TopicPartition, Long>> atTime(List<TopicPartition> partitions, long timeMs) {
        return atEdge(partitions, Edge.EDGE_END)
                .thenCompose(
                        offsets -> find(partitions, OffsetQuery.newBuilder().setTimeMs(timeMs))
                                .thenApply(found -> {
                                    offsets.putAll(found);
                                    return offsets;
                                }));
    }

    private CompletableFuture<Map<TopicPartition, Long>> find(
            List<TopicPartition> partitions, OffsetQuery.Builder query) {
        if (partitions.isEmpty()) {
            return CompletableFuture.completedFuture(new LinkedHashMap<>());
        }
        var request = FindOffsetsRequest.newBuilder();
        partitions.forEach(partition ->
                request.addQueries(query.setTopic(partition.topic()).setPartition(partition.index())));
        return requests.read(LogServiceGrpc.getFindOffsetsMethod(), request.build(), Offsets::firstError)
                .thenApply(answer -> {
                    Map<TopicPartition, Long> offsets = new LinkedHashMap<>();
                    for (int i = 0; i < partitions.size(); i++) {
                        if (answer.getResults(i).hasOffset()) {
                            offsets.put(partitions.get(i), answer.getResults(i).getOffset());
                        }
                    }
                    return offsets;
                });
    }

    private static Optional<Error> firstError(FindOffsetsResponse answer) {
        return answer.getResultsList().stream()
                .filter(OffsetResult::hasError)
                .map(OffsetResult::getError)
                .findFirst();
    }
}
