package dev.millrace.kafka;

import dev.millrace.broker.ReplicaSize;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.DiskHealth;
import dev.millrace.service.LogDir;
import dev.millrace.service.Service;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeLogDirsResponseData;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsPartition;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsResult;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsTopic;

/** Describes this broker's one data folder. A log never ends below its own high watermark, so no replica has a lag. */
final class DescribeLogDirsHandler implements Handler<DescribeLogDirsRequestData> {
    private final Service service;

    DescribeLogDirsHandler(Service service) {
        this.service = service;
    }

    @Override
    public DescribeLogDirsRequestData newRequest() {
        return new DescribeLogDirsRequestData();
    }

    @Override
    public void handle(DescribeLogDirsRequestData request, Exchange exchange) {
        LogDir dir = service.logDirs().local();
        var result = new DescribeLogDirsResult().setLogDir(dir.volume().path());
        if (dir.volume().health() == DiskHealth.OFFLINE) {
            result.setErrorCode(exchange.report(KafkaError.KAFKA_STORAGE_ERROR));
        } else {
            result.setTotalBytes(dir.volume().totalBytes())
                    .setUsableBytes(dir.volume().usableBytes())
                    .setTopics(byTopic(dir.listed(), wantedBy(request)));
        }
        exchange.answer(new DescribeLogDirsResponseData().setResults(List.of(result)));
    }

    /** Null asks for every topic; but a topic with no partitions named, for none of them. */
    private static BiPredicate<String, Integer> wantedBy(DescribeLogDirsRequestData request) {
        if (request.topics() == null) {
            return (name, index) -> true;
        }
        Map<String, Set<Integer>> wanted = new HashMap<>();
        request.topics()
                .forEach(topic -> wanted.computeIfAbsent(topic.topic(), name -> new HashSet<>())
                        .addAll(topic.partitions()));
        return (name, index) -> wanted.getOrDefault(name, Set.of()).contains(index);
    }

    private List<DescribeLogDirsTopic> byTopic(List<ReplicaSize> replicas, BiPredicate<String, Integer> isWanted) {
        MetadataImage image = service.metadata().image();
        Map<String, DescribeLogDirsTopic> topics = new TreeMap<>();
        for (ReplicaSize replica : replicas) {
            Topic topic = image.topic(replica.partition().topicId());
            if (topic != null && isWanted.test(topic.name(), replica.partition().index())) {
                topics.computeIfAbsent(topic.name(), name -> new DescribeLogDirsTopic().setName(name))
                        .partitions()
                        .add(new DescribeLogDirsPartition()
                                .setPartitionIndex(replica.partition().index())
                                .setPartitionSize(replica.bytes()));
            }
        }
        return List.copyOf(topics.values());
    }
}
