package dev.millrace.kafka;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.service.Service;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetDeleteResponseData;
import org.apache.kafka.common.message.OffsetDeleteResponseData.OffsetDeleteResponsePartition;
import org.apache.kafka.common.message.OffsetDeleteResponseData.OffsetDeleteResponsePartitionCollection;
import org.apache.kafka.common.message.OffsetDeleteResponseData.OffsetDeleteResponseTopic;
import org.apache.kafka.common.message.OffsetDeleteResponseData.OffsetDeleteResponseTopicCollection;

/** Deletes a group's offsets in topics that it no longer reads. */
final class OffsetDeleteHandler implements Handler<OffsetDeleteRequestData> {
    private static final Failure NO_SUCH_PARTITION = ErrorCode.UNKNOWN_TOPIC_OR_PARTITION.because("no such partition");

    private final Service service;

    OffsetDeleteHandler(Service service) {
        this.service = service;
    }

    @Override
    public OffsetDeleteRequestData newRequest() {
        return new OffsetDeleteRequestData();
    }

    @Override
    public void handle(OffsetDeleteRequestData request, Exchange exchange) {
        MetadataImage image = service.metadata().image();
        Map<String, Set<Integer>> asked = new LinkedHashMap<>();
        request.topics().forEach(topic -> {
            Set<Integer> indexes = asked.computeIfAbsent(topic.name(), name -> new TreeSet<>());
            topic.partitions().forEach(partition -> indexes.add(partition.partitionIndex()));
        });
        List<PartitionId> partitions = new ArrayList<>();
        int unknown = 0;
        for (var named : asked.entrySet()) {
            Topic topic = image.topic(named.getKey());
            for (int index : named.getValue()) {
                if (topic != null && topic.partition(index) != null) {
                    partitions.add(new PartitionId(topic.id(), index));
                } else {
                    unknown++;
                }
            }
        }
        if (unknown > RequestReader.MAX_NAMES) {
            // The answer is a hash table, which arbitrary numbers could make slow to fill.
            exchange.answer(failed(KafkaError.INVALID_REQUEST, exchange));
            return;
        }
        service.localGroups()
                .deleteOffsets(
                        request.groupId(),
                        partitions,
                        outcome -> exchange.answer(
                                outcome.isOk()
                                        ? response(asked, image, outcome.value(), exchange)
                                        : failed(GroupErrors.of(outcome.failure()), exchange)));
    }

    private static OffsetDeleteResponseData failed(KafkaError error, Exchange exchange) {
        return new OffsetDeleteResponseData().setErrorCode(exchange.report(error));
    }

    private static OffsetDeleteResponseData response(
            Map<String, Set<Integer>> asked,
            MetadataImage image,
            Map<PartitionId, Failure> refused,
            Exchange exchange) {
        var topics = new OffsetDeleteResponseTopicCollection(TopicRequests.tableSize(asked.size()));
        asked.forEach((name, indexes) -> {
            Topic topic = image.topic(name);
            var partitions = new OffsetDeleteResponsePartitionCollection(TopicRequests.tableSize(indexes.size()));
            for (int index : indexes) {
                Failure failure = topic == null || topic.partition(index) == null
                        ? NO_SUCH_PARTITION
                        : refused.get(new PartitionId(topic.id(), index));
                partitions.add(new OffsetDeleteResponsePartition()
                        .setPartitionIndex(index)
                        .setErrorCode(failure == null ? 0 : exchange.report(failure)));
            }
            topics.add(new OffsetDeleteResponseTopic().setName(name).setPartitions(partitions));
        });
        return new OffsetDeleteResponseData().setTopics(topics);
    }
}
