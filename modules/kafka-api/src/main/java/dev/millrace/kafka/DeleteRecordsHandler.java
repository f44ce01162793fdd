package dev.millrace.kafka;

import dev.millrace.broker.Logs;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.service.Service;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsResponseData;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsPartitionResult;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsPartitionResultCollection;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsTopicResult;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsTopicResultCollection;
import org.jspecify.annotations.Nullable;

/** Moves the starts of the logs that this broker leads. A partition that is named twice takes its last offset. */
final class DeleteRecordsHandler implements Handler<DeleteRecordsRequestData> {
    private static final long NO_START = -1;

    private final Service service;

    DeleteRecordsHandler(Service service) {
        this.service = service;
    }

    @Override
    public DeleteRecordsRequestData newRequest() {
        return new DeleteRecordsRequestData();
    }

    /** The answer is a hash table, which arbitrary partition numbers could make slow to fill. */
    @Override
    public DeleteRecordsRequestData read(RequestReader reader, short version) {
        DeleteRecordsRequestData request = Handler.super.read(reader, version);
        MetadataImage image = service.metadata().image();
        long unknown = request.topics().stream()
                .flatMap(named -> named.partitions().stream()
                        .filter(partition -> !has(image.topic(named.name()), partition.partitionIndex())))
                .count();
        if (unknown > RequestReader.MAX_NAMES) {
            throw new IllegalArgumentException("it names " + unknown + " partitions that do not exist");
        }
        return request;
    }

    @Override
    public void handle(DeleteRecordsRequestData request, Exchange exchange) {
        Map<String, Map<Integer, Long>> asked = new LinkedHashMap<>();
        request.topics().forEach(topic -> {
            Map<Integer, Long> offsets = asked.computeIfAbsent(topic.name(), name -> new LinkedHashMap<>());
            topic.partitions().forEach(partition -> offsets.put(partition.partitionIndex(), partition.offset()));
        });
        long timeoutMs = Math.max(0, request.timeoutMs());
        var topics = new DeleteRecordsTopicResultCollection(TopicRequests.tableSize(asked.size()));
        var deletions = new Countdown(() -> exchange.answer(new DeleteRecordsResponseData().setTopics(topics)));
        asked.forEach((name, offsets) -> {
            Topic topic = service.metadata().image().topic(name);
            var answers = new DeleteRecordsPartitionResultCollection(TopicRequests.tableSize(offsets.size()));
            topics.add(new DeleteRecordsTopicResult().setName(name).setPartitions(answers));
            offsets.forEach((index, offset) -> {
                var answer = new DeleteRecordsPartitionResult()
                        .setPartitionIndex(index)
                        .setLowWatermark(NO_START);
                answers.add(answer);
                if (topic == null || !has(topic, index)) {
                    answer.setErrorCode(exchange.report(KafkaError.UNKNOWN_TOPIC_OR_PARTITION));
                } else {
                    service.localLogs()
                            .deleteBefore(
                                    new PartitionId(topic.id(), index),
                                    Logs.ANY_LEADER_EPOCH,
                                    offset,
                                    timeoutMs,
                                    deletions.expect(start -> record(start, answer, exchange)));
                }
            });
        });
        deletions.start();
    }

    private static boolean has(@Nullable Topic topic, int index) {
        return topic != null && topic.partition(index) != null;
    }

    private static void record(Result<Long> start, DeleteRecordsPartitionResult answer, Exchange exchange) {
        if (start.isOk()) {
            answer.setLowWatermark(start.value());
        } else if (start.failure().code() == ErrorCode.OFFSET_NOT_AVAILABLE) {
            // Kafka never gives that error here, so clients may not know to retry it.
            answer.setErrorCode(exchange.report(KafkaError.LEADER_NOT_AVAILABLE));
        } else {
            answer.setErrorCode(exchange.report(start.failure()));
        }
    }
}
