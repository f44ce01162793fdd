package dev.millrace.client;

import dev.millrace.proto.v1.Cluster;
import dev.millrace.proto.v1.ClusterServiceGrpc;
import dev.millrace.proto.v1.DeleteTopicRequest;
import dev.millrace.proto.v1.DescribeQuorumRequest;
import dev.millrace.proto.v1.DescribeQuorumResponse;
import dev.millrace.proto.v1.DescribeTopicRequest;
import dev.millrace.proto.v1.DescribeTopicResponse;
import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.GrowTopicRequest;
import dev.millrace.proto.v1.ListTopicsRequest;
import dev.millrace.proto.v1.ListTopicsResponse;
import dev.millrace.proto.v1.Topic;
import dev.millrace.proto.v1.TopicServiceGrpc;
import io.grpc.MethodDescriptor;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * Administers topics and describes the cluster. Safe for any thread. Each call waits, for at most about the request
 * time-out. A change whose answer is lost is not sent again: it fails with an unknown outcome. Descriptions are the
 * messages of the gRPC API, as one node knows them.
 */
public final class Admin {
    private final Session session;

    Admin(Session session) {
        this.session = session;
    }

    /**
     * Returns once the topic can be used. Its partitions are not listed in the result.
     *
     * @throws MillraceException.TopicExists if the name is taken
     */
    public Topic createTopic(TopicSpec spec) {
        return change(spec.request().getTopic(), TopicServiceGrpc.getCreateTopicMethod(), spec.request())
                .getTopic();
    }

    /** Deletes the topic and its records. The name can be used again at once. */
    public void deleteTopic(String topic) {
        change(
                topic,
                TopicServiceGrpc.getDeleteTopicMethod(),
                DeleteTopicRequest.newBuilder().setTopic(topic).build());
    }

    /** Adds partitions, up to this total. That changes which partition a key belongs to. */
    public void growTopic(String topic, int partitionCount) {
        change(
                topic,
                TopicServiceGrpc.getGrowTopicMethod(),
                GrowTopicRequest.newBuilder()
                        .setTopic(topic)
                        .setPartitionCount(partitionCount)
                        .build());
    }

    /** In order of name, without their partitions. A long list is read in pages, so it is not of one instant. */
    public List<Topic> listTopics() {
        List<Topic> topics = new ArrayList<>();
        String token = "";
        do {
            ListTopicsResponse page = read(
                    TopicServiceGrpc.getListTopicsMethod(),
                    ListTopicsRequest.newBuilder().setPageToken(token).build());
            topics.addAll(page.getTopicsList());
            token = page.getNextPageToken();
        } while (!token.isEmpty());
        return topics;
    }

    /** The topic's partitions and settings. */
    public DescribeTopicResponse describeTopic(String topic) {
        return read(
                TopicServiceGrpc.getDescribeTopicMethod(),
                DescribeTopicRequest.newBuilder().setTopic(topic).build());
    }

    public Cluster describeCluster() {
        return session.call(session.requests::cluster);
    }

    public DescribeQuorumResponse describeQuorum() {
        return read(ClusterServiceGrpc.getDescribeQuorumMethod(), DescribeQuorumRequest.getDefaultInstance());
    }

    /** The first offset that each partition still keeps. */
    public Map<TopicPartition, Long> startOffsets(Collection<TopicPartition> partitions) {
        return session.call(() -> session.offsets.atEdge(List.copyOf(partitions), Edge.EDGE_START));
    }

    /** The offset after each partition's last committed record. */
    public Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> partitions) {
        return session.call(() -> session.offsets.atEdge(List.copyOf(partitions), Edge.EDGE_END));
    }

    /** Each partition's first record stamped at or after the time, in milliseconds since 1970, or else its end. */
    public Map<TopicPartition, Long> offsetsAt(Collection<TopicPartition> partitions, long timeMs) {
        Arguments.atLeast("the time", timeMs, 0);
        return session.call(() -> session.offsets.atTime(List.copyOf(partitions), timeMs));
    }

    private <Q, A> A read(MethodDescriptor<Q, A> method, Q request) {
        return session.call(() -> session.requests.read(method, request));
    }

    private <Q, A> A change(String topic, MethodDescriptor<Q, A> method, Q request) {
        A answer = session.call(() -> session.requests.change(method, request));
        session.call(() -> session.cluster.catchUp(topic));
        return answer;
    }
}
