package dev.millrace.kafka;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.service.Service;
import java.util.Collection;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData.TopicRequest;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData.Cursor;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData.DescribeTopicPartitionsResponsePartition;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData.DescribeTopicPartitionsResponseTopic;

/** Describes topics in order of name, a page of partitions at a time. */
final class DescribeTopicPartitionsHandler implements Handler<DescribeTopicPartitionsRequestData> {
    /** Kafka's default for {@code max.request.partition.size.limit}. */
    static final int MAX_PAGE_PARTITIONS = 2000;

    private final Service service;

    DescribeTopicPartitionsHandler(Service service) {
        this.service = service;
    }

    @Override
    public DescribeTopicPartitionsRequestData newRequest() {
        return new DescribeTopicPartitionsRequestData();
    }

    @Override
    public void handle(DescribeTopicPartitionsRequestData request, Exchange exchange) {
        ClusterView cluster = ClusterView.of(service, exchange);
        String firstName = request.cursor() == null ? "" : request.cursor().topicName();
        int firstIndex =
                request.cursor() == null ? 0 : Math.max(0, request.cursor().partitionIndex());
        int room = Math.max(1, Math.min(request.responsePartitionLimit(), MAX_PAGE_PARTITIONS));
        var response = new DescribeTopicPartitionsResponseData();
        for (String name : namesFrom(firstName, request, cluster.image())) {
            if (room == 0) {
                response.setNextCursor(new Cursor().setTopicName(name));
                break;
            }
            var answer = new DescribeTopicPartitionsResponseTopic().setName(name);
            response.topics().add(answer);
            Topic topic = cluster.image().topic(name);
            if (topic == null) {
                answer.setErrorCode(exchange.report(TopicRequests.missing(name)));
                continue;
            }
            int size = topic.partitions().size();
            int start = name.equals(firstName) ? Math.min(firstIndex, size) : 0;
            int end = Math.min(size, start + room);
            answer.setTopicId(Uuids.toWire(topic.id()))
                    .setIsInternal(topic.isInternal())
                    .setTopicAuthorizedOperations(ClusterView.TOPIC_OPERATIONS)
                    .setPartitions(IntStream.range(start, end)
                            .mapToObj(index -> describe(topic, index, cluster))
                            .toList());
            room -= end - start;
            if (end < size) {
                response.setNextCursor(new Cursor().setTopicName(name).setPartitionIndex(end));
                break;
            }
        }
        exchange.answer(response);
    }

    private static Collection<String> namesFrom(
            String first, DescribeTopicPartitionsRequestData request, MetadataImage image) {
        if (request.topics().isEmpty()) {
            return image.topicsByName().tailMap(first).keySet();
        }
        return request.topics().stream()
                .map(TopicRequest::name)
                .collect(Collectors.toCollection(TreeSet::new))
                .tailSet(first);
    }

    private static DescribeTopicPartitionsResponsePartition describe(Topic topic, int index, ClusterView cluster) {
        PartitionState partition = topic.partitions().get(index);
        return new DescribeTopicPartitionsResponsePartition()
                .setPartitionIndex(index)
                .setLeaderId(cluster.leaderId(partition))
                .setLeaderEpoch(partition.leaderEpoch())
                .setReplicaNodes(partition.replicas())
                .setIsrNodes(partition.isr())
                .setEligibleLeaderReplicas(partition.eligible())
                .setLastKnownElr(partition.doubtful())
                .setOfflineReplicas(cluster.offlineReplicas(partition));
    }
}
