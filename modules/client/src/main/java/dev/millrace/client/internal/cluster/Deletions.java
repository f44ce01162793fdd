package dev.millrace.client.internal.cluster;

import dev.millrace.client.TopicPartition;
import dev.millrace.proto.v1.DeleteRecordsRequest;
import dev.millrace.proto.v1.DeleteRecordsResponse;
import dev.millrace.proto.v1.DeletionResult;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.PartitionError;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Deletes records through any node, which asks the leaders. */
public final class Deletions {
    private Deletions() {}

    /** Gives each partition's new start, in the order given. */
    public static CompletableFuture<Map<TopicPartition, Long>> before(
            Map<TopicPartition, Long> offsets, Requests requests) {
        var request = DeleteRecordsRequest.newBuilder();
        offsets.forEach((partition, offset) -> request.addDeletionsBuilder()
                .setTopic(partition.topic())
                .setPartition(partition.index())
                .setBeforeOffset(offset));
        return requests.change(LogServiceGrpc.getDeleteRecordsMethod(), request.build())
                .thenApply(answer -> starts(offsets.keySet(), answer));
    }

    private static Map<TopicPartition, Long> starts(Collection<TopicPartition> asked, DeleteRecordsResponse answer) {
        Map<TopicPartition, Long> starts = new LinkedHashMap<>();
        List<PartitionError> errors = new ArrayList<>();
        Iterator<DeletionResult> results = answer.getResultsList().iterator();
        for (TopicPartition partition : asked) {
            DeletionResult result = results.next();
            if (result.hasError()) {
                errors.add(PartitionError.newBuilder()
                        .setTopic(partition.topic())
                        .setPartition(partition.index())
                        .setError(result.getError())
                        .build());
            } else {
                starts.put(partition, result.getLogStart());
            }
        }
        PartitionErrors.requireNone(errors, "delete the records of", asked.size());
        return starts;
    }
}
