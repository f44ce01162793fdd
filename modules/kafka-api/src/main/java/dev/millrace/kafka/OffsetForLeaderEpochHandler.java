package dev.millrace.kafka;

import dev.millrace.broker.Logs;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.service.Service;
import dev.millrace.storage.EpochEnd;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderPartition;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderTopic;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.EpochEndOffset;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.OffsetForLeaderTopicResult;

/** Says where a leader epoch ends, which is how a consumer checks its place after a change of leader. */
final class OffsetForLeaderEpochHandler implements Handler<OffsetForLeaderEpochRequestData> {
    private final Service service;

    OffsetForLeaderEpochHandler(Service service) {
        this.service = service;
    }

    @Override
    public OffsetForLeaderEpochRequestData newRequest() {
        return new OffsetForLeaderEpochRequestData();
    }

    @Override
    public void handle(OffsetForLeaderEpochRequestData request, Exchange exchange) {
        var response = new OffsetForLeaderEpochResponseData();
        var searches = new Countdown(() -> exchange.answer(response));
        for (OffsetForLeaderTopic wanted : request.topics()) {
            Topic topic = service.metadata().image().topic(wanted.topic());
            var answers = new OffsetForLeaderTopicResult().setTopic(wanted.topic());
            response.topics().add(answers);
            for (OffsetForLeaderPartition partition : wanted.partitions()) {
                var answer = new EpochEndOffset().setPartition(partition.partition());
                answers.partitions().add(answer);
                if (topic == null) {
                    answer.setErrorCode(exchange.report(KafkaError.UNKNOWN_TOPIC_OR_PARTITION));
                } else {
                    service.localLogs()
                            .findEpochEnd(
                                    new PartitionId(topic.id(), partition.partition()),
                                    Math.max(Logs.ANY_LEADER_EPOCH, partition.currentLeaderEpoch()),
                                    partition.leaderEpoch(),
                                    searches.expect(found -> record(found, answer, exchange)));
                }
            }
        }
        searches.start();
    }

    private static void record(Result<EpochEnd> found, EpochEndOffset answer, Exchange exchange) {
        if (found.isOk()) {
            answer.setLeaderEpoch(found.value().leaderEpoch())
                    .setEndOffset(found.value().end());
        } else {
            answer.setErrorCode(exchange.report(found.failure()));
        }
    }
}
