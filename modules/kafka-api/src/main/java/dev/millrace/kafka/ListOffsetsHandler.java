package dev.millrace.kafka;

import dev.millrace.broker.Logs;
import dev.millrace.broker.Logs.FoundOffset;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.service.Service;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsTopic;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsTopicResponse;

/** Finds offsets by time, or at the ends of a log. The last stable offset is the high watermark. */
final class ListOffsetsHandler implements Handler<ListOffsetsRequestData> {
    private static final long EARLIEST_LOCAL = -4;
    private static final long LATEST_TIERED = -5;
    private static final long EARLIEST_PENDING_UPLOAD = -6;
    private static final int LEADER_EPOCH_VERSION = 4;
    private static final int OFFSET_NOT_AVAILABLE_VERSION = 5;

    /** The version that brought each special time, from -1 down. */
    private static final List<Integer> SPECIAL_TIME_VERSIONS = List.of(1, 1, 7, 8, 9, 11);

    private static final FoundOffset NOT_FOUND = new FoundOffset(-1, -1, -1);

    private final Service service;

    ListOffsetsHandler(Service service) {
        this.service = service;
    }

    @Override
    public ListOffsetsRequestData newRequest() {
        return new ListOffsetsRequestData();
    }

    @Override
    public void handle(ListOffsetsRequestData request, Exchange exchange) {
        var response = new ListOffsetsResponseData();
        var searches = new Countdown(() -> exchange.answer(response));
        Set<PartitionId> seen = new HashSet<>();
        for (ListOffsetsTopic wanted : request.topics()) {
            Topic topic = service.metadata().image().topic(wanted.name());
            var answers = new ListOffsetsTopicResponse().setName(wanted.name());
            response.topics().add(answers);
            for (ListOffsetsPartition partition : wanted.partitions()) {
                var answer = new ListOffsetsPartitionResponse().setPartitionIndex(partition.partitionIndex());
                answers.partitions().add(answer);
                PartitionId id = topic == null ? null : new PartitionId(topic.id(), partition.partitionIndex());
                if (id == null) {
                    answer.setErrorCode(exchange.report(KafkaError.UNKNOWN_TOPIC_OR_PARTITION));
                } else if (!seen.add(id)) {
                    answer.setErrorCode(exchange.report(KafkaError.INVALID_REQUEST));
                } else if (!isDefined(partition.timestamp(), exchange.version())) {
                    answer.setErrorCode(exchange.report(KafkaError.UNSUPPORTED_VERSION));
                } else {
                    find(id, partition, searches.expect(found -> record(found, answer, exchange)));
                }
            }
        }
        searches.start();
    }

    private static boolean isDefined(long timeMs, short version) {
        return timeMs >= 0
                || (timeMs >= EARLIEST_PENDING_UPLOAD && version >= SPECIAL_TIME_VERSIONS.get((int) -timeMs - 1));
    }

    private void find(PartitionId id, ListOffsetsPartition wanted, Consumer<Result<FoundOffset>> callback) {
        Logs logs = service.localLogs();
        long timeMs = wanted.timestamp();
        int leaderEpoch = Math.max(Logs.ANY_LEADER_EPOCH, wanted.currentLeaderEpoch());
        if (timeMs == LATEST_TIERED || timeMs == EARLIEST_PENDING_UPLOAD) {
            // Nothing is tiered, but only the leader may say so.
            logs.findOffset(id, leaderEpoch, Logs.EARLIEST, found -> callback.accept(found.map(start -> NOT_FOUND)));
        } else {
            logs.findOffset(id, leaderEpoch, timeMs == EARLIEST_LOCAL ? Logs.EARLIEST : timeMs, callback);
        }
    }

    private static void record(Result<FoundOffset> result, ListOffsetsPartitionResponse answer, Exchange exchange) {
        if (result.isOk()) {
            FoundOffset found = result.value();
            answer.setOffset(found.offset())
                    .setTimestamp(found.timestampMs())
                    .setLeaderEpoch(exchange.version() >= LEADER_EPOCH_VERSION ? found.leaderEpoch() : -1);
        } else if (result.failure().code() == ErrorCode.OFFSET_NOT_AVAILABLE
                && exchange.version() < OFFSET_NOT_AVAILABLE_VERSION) {
            answer.setErrorCode(exchange.report(KafkaError.LEADER_NOT_AVAILABLE));
        } else {
            answer.setErrorCode(exchange.report(result.failure()));
        }
    }
}
