package dev.millrace.grpc;

import dev.millrace.broker.Logs;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.v1.DeleteRecordsRequest;
import dev.millrace.proto.v1.DeleteRecordsResponse;
import dev.millrace.proto.v1.Deletion;
import dev.millrace.proto.v1.DeletionResult;
import dev.millrace.runtime.Text;
import dev.millrace.service.Gather;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Serves {@code DeleteRecords}. */
final class DeleteRecords {
    private final Logs logs;
    private final TopicLookup topics;

    DeleteRecords(Logs logs, TopicLookup topics) {
        this.logs = logs;
        this.topics = topics;
    }

    void delete(DeleteRecordsRequest request, Call<DeleteRecordsResponse> call) {
        long timeoutMs = call.timeoutMs();
        Gather.<Map.Entry<PartitionId, Long>, DeletionResult>all(
                List.copyOf(offsets(request).entrySet()),
                (before, onResult) -> logs.deleteBefore(
                        before.getKey(),
                        Logs.ANY_LEADER_EPOCH,
                        before.getValue(),
                        timeoutMs,
                        start -> onResult.accept(describe(start))),
                results -> call.finish(DeleteRecordsResponse.newBuilder()
                        .addAllResults(results)
                        .build()));
    }

    /** All of the request is checked before anything is deleted. */
    private Map<PartitionId, Long> offsets(DeleteRecordsRequest request) {
        Map<PartitionId, Long> offsets = new LinkedHashMap<>();
        for (Deletion deletion : request.getDeletionsList()) {
            BadRequest.unless(deletion.hasPartition(), "each deletion needs a partition");
            BadRequest.unless(
                    deletion.hasBeforeOffset() || deletion.getEverything(),
                    "each deletion needs a before_offset, or everything");
            long offset = deletion.getEverything()
                    ? Logs.LATEST
                    : Fields.notNegative("before_offset", deletion.getBeforeOffset());
            PartitionId partition = BadRequest.unlessOk(
                    topics.find(deletion.getTopic(), deletion.getTopicId(), deletion.getPartition()));
            if (offsets.put(partition, offset) != null) {
                throw new BadRequest("partition " + partition.index() + " of " + Text.quote(deletion.getTopic())
                        + " is named twice");
            }
        }
        return offsets;
    }

    /** What can be retried may have struck after the leader had moved its start. */
    private static DeletionResult describe(Result<Long> start) {
        DeletionResult.Builder result = DeletionResult.newBuilder();
        return start.isOk()
                ? result.setLogStart(start.value()).build()
                : result.setError(ApiErrors.toError(
                                start.failure(), start.failure().code().isRetriable()))
                        .build();
    }
}
