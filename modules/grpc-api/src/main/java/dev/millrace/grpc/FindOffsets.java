package dev.millrace.grpc;

import dev.millrace.broker.Logs;
import dev.millrace.broker.Logs.FoundOffset;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.v1.FindOffsetsRequest;
import dev.millrace.proto.v1.FindOffsetsResponse;
import dev.millrace.proto.v1.OffsetQuery;
import dev.millrace.proto.v1.OffsetResult;
import dev.millrace.service.Gather;
import java.util.function.Consumer;

/** Serves {@code FindOffsets}. */
final class FindOffsets {
    private final Logs logs;
    private final TopicLookup topics;

    FindOffsets(Logs logs, TopicLookup topics) {
        this.logs = logs;
        this.topics = topics;
    }

    void find(FindOffsetsRequest request, Call<FindOffsetsResponse> call) {
        Gather.<OffsetQuery, OffsetResult>all(
                request.getQueriesList(),
                (query, onResult) -> ask(query, found -> onResult.accept(describe(found))),
                results -> call.finish(
                        FindOffsetsResponse.newBuilder().addAllResults(results).build()));
    }

    private void ask(OffsetQuery query, Consumer<Result<FoundOffset>> callback) {
        long timeMs =
                query.hasTimeMs() ? Fields.notNegative("time_ms", query.getTimeMs()) : Fields.time(query.getEdge());
        int leaderEpoch = Fields.leaderEpoch(query.hasLeaderEpoch(), query.getLeaderEpoch());
        Result<PartitionId> partition = topics.find(query.getTopic(), query.getTopicId(), query.getPartition());
        if (partition.isOk()) {
            logs.findOffset(partition.value(), leaderEpoch, timeMs, callback);
        } else {
            callback.accept(partition.failure().asResult());
        }
    }

    private static OffsetResult describe(Result<FoundOffset> found) {
        OffsetResult.Builder result = OffsetResult.newBuilder();
        if (!found.isOk()) {
            return result.setError(ApiErrors.toError(found.failure(), false)).build();
        }
        Descriptions.setIfKnown(found.value().offset(), result::setOffset);
        Descriptions.setIfKnown(found.value().timestampMs(), result::setTimestampMs);
        Descriptions.setIfKnown(found.value().leaderEpoch(), epoch -> result.setLeaderEpoch((int) epoch));
        return result.build();
    }
}
