package dev.millrace.client;

import dev.millrace.proto.v1.AlterClusterSettingsRequest;
import dev.millrace.proto.v1.AlterTopicRequest;
import dev.millrace.proto.v1.Cluster;
import dev.millrace.proto.v1.ClusterServiceGrpc;
import dev.millrace.proto.v1.DeleteTopicRequest;
import dev.millrace.proto.v1.DescribeClusterSettingsRequest;
import dev.millrace.proto.v1.DescribeQuorumRequest;
import dev.millrace.proto.v1.DescribeQuorumResponse;
import dev.millrace.proto.v1.DescribeTopicRequest;
import dev.millrace.proto.v1.DescribeTopicResponse;
import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.ElectLeadersRequest;
import dev.millrace.proto.v1.Election;
import dev.millrace.proto.v1.ElectionResult;
import dev.millrace.proto.v1.GrowTopicRequest;
import dev.millrace.proto.v1.ListTopicsRequest;
import dev.millrace.proto.v1.ListTopicsResponse;
import dev.millrace.proto.v1.Setting;
import dev.millrace.proto.v1.Topic;
import dev.millrace.proto.v1.TopicServiceGrpc;
import io.grpc.MethodDescriptor;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * Administers topics and the cluster. Safe for any thread. Each call waits, for at most about the request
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

    /** Gives some of a topic's settings new values, and returns others to the cluster's. All or none. */
    public void alterTopic(String topic, Map<String, String> set, Collection<String> unset) {
        change(
                topic,
                TopicServiceGrpc.getAlterTopicMethod(),
                AlterTopicRequest.newBuilder()
                        .setTopic(topic)
                        .putAllSet(set)
                        .addAllUnset(unset)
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

    /** The values that topics have for the settings that they do not set themselves, in order of name. */
    public List<Setting> clusterSettings() {
        return read(
                        ClusterServiceGrpc.getDescribeClusterSettingsMethod(),
                        DescribeClusterSettingsRequest.getDefaultInstance())
                .getSettingsList();
    }

    /** Changes those values, for existing topics too. What is unset goes back to the controller's file, or the default. */
    public void alterClusterSettings(Map<String, String> set, Collection<String> unset) {
        change(
                ClusterServiceGrpc.getAlterClusterSettingsMethod(),
                AlterClusterSettingsRequest.newBuilder()
                        .putAllSet(set)
                        .addAllUnset(unset)
                        .build());
    }

    /** Holds an election in every partition that needs one of this kind, and lists only those. */
    public List<ElectionResult> electLeaders(Election election) {
        return elect(ElectLeadersRequest.newBuilder().setElection(election).setAllTopics(true));
    }

    /** Holds an election in each partition. One that fails has an error in its result, and does not stop the others. */
    public List<ElectionResult> electLeaders(Election election, Collection<TopicPartition> partitions) {
        var request = ElectLeadersRequest.newBuilder().setElection(election);
        partitions.forEach(partition ->
                request.addTopicsBuilder().setTopic(partition.topic()).addPartitions(partition.index()));
        return partitions.isEmpty() ? List.of() : elect(request);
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

    private List<ElectionResult> elect(ElectLeadersRequest.Builder request) {
        return change(ClusterServiceGrpc.getElectLeadersMethod(), request.build())
                .getResultsList();
    }

    private <Q, A> A change(MethodDescriptor<Q, A> method, Q request) {
        return session.call(() -> session.requests.change(method, request));
    }

    private <Q, A> A change(String topic, MethodDescriptor<Q, A> method, Q request) {
        A answer = change(method, request);
        session.call(() -> session.cluster.catchUp(topic));
        return answer;
    }
}
