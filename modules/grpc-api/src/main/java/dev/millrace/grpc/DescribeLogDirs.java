package dev.millrace.grpc;

import dev.millrace.broker.ReplicaSize;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.Result;
import dev.millrace.proto.v1.BrokerLogDir;
import dev.millrace.proto.v1.DescribeLogDirsRequest;
import dev.millrace.proto.v1.DescribeLogDirsResponse;
import dev.millrace.proto.v1.TopicReplicas;
import dev.millrace.service.Gather;
import dev.millrace.service.LogDir;
import dev.millrace.service.Service;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;

/** Serves {@code DescribeLogDirs}. */
final class DescribeLogDirs {
    /** How long one silent broker holds up the others' answers. */
    private static final long PATIENCE_MS = 2000;

    private final Service service;
    private final TopicLookup topics;

    DescribeLogDirs(Service service, TopicLookup topics) {
        this.service = service;
        this.topics = topics;
    }

    void describe(DescribeLogDirsRequest request, Call<DescribeLogDirsResponse> call) {
        Set<UUID> named = new HashSet<>();
        request.getTopicsList()
                .forEach(name ->
                        named.add(BadRequest.unlessOk(topics.find(name, "")).id()));
        Set<UUID> wanted = request.getAllTopics() ? null : named;
        long timeoutMs = call.timeLeftMs(PATIENCE_MS);
        Gather.<Integer, BrokerLogDir>all(
                brokers(request.getNodeIdsList()),
                (nodeId, onAnswer) -> service.logDirs()
                        .describe(nodeId, wanted, timeoutMs, dir -> onAnswer.accept(describe(nodeId, dir))),
                dirs -> call.finish(
                        DescribeLogDirsResponse.newBuilder().addAllLogDirs(dirs).build()));
    }

    private List<Integer> brokers(List<Integer> named) {
        Set<Integer> all = service.metadata().image().brokers().keySet();
        for (int nodeId : named) {
            if (!all.contains(nodeId)) {
                throw new BadRequest("there is no broker " + nodeId + "; the brokers are " + all);
            }
        }
        return List.copyOf(new TreeSet<>(named.isEmpty() ? all : named));
    }

    private BrokerLogDir describe(int nodeId, Result<LogDir> found) {
        BrokerLogDir.Builder described = BrokerLogDir.newBuilder().setNodeId(nodeId);
        if (!found.isOk()) {
            return described.setError(ApiErrors.toError(found.failure(), false)).build();
        }
        LogDir dir = found.value();
        Descriptions.setIfKnown(dir.volume().totalBytes(), described::setTotalBytes);
        return described
                .setPath(dir.volume().path())
                .setDisk(Descriptions.disk(dir.volume().health()))
                .setUsableBytes(dir.volume().usableBytes())
                .setReplicaCount(dir.replicaCount())
                .setReplicaBytes(dir.replicaBytes())
                .addAllTopics(byTopic(dir.listed()))
                .build();
    }

    private List<TopicReplicas> byTopic(List<ReplicaSize> replicas) {
        MetadataImage image = service.metadata().image();
        Map<String, TopicReplicas.Builder> byName = new TreeMap<>();
        for (ReplicaSize replica : replicas) {
            Topic topic = image.topic(replica.partition().topicId());
            if (topic != null) {
                byName.computeIfAbsent(
                                topic.name(),
                                name -> TopicReplicas.newBuilder()
                                        .setTopic(name)
                                        .setTopicId(topic.id().toString()))
                        .addReplicasBuilder()
                        .setPartition(replica.partition().index())
                        .setSizeBytes(replica.bytes())
                        .setLogStart(replica.start())
                        .setLogEnd(replica.end());
            }
        }
        return byName.values().stream().map(TopicReplicas.Builder::build).toList();
    }
}
