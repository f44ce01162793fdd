package dev.millrace.client;

import dev.millrace.client.internal.cluster.Deletions;
import dev.millrace.client.internal.cluster.GroupOffsets;
import dev.millrace.client.internal.cluster.Pages;
import dev.millrace.client.internal.cluster.Requests;
import dev.millrace.proto.v1.AlterClusterSettingsRequest;
import dev.millrace.proto.v1.BrokerLogDir;
import dev.millrace.proto.v1.Cluster;
import dev.millrace.proto.v1.ClusterServiceGrpc;
import dev.millrace.proto.v1.CreateTopicRequest;
import dev.millrace.proto.v1.CreateTopicResponse;
import dev.millrace.proto.v1.DeleteGroupRequest;
import dev.millrace.proto.v1.DeleteTopicRequest;
import dev.millrace.proto.v1.DescribeClusterSettingsRequest;
import dev.millrace.proto.v1.DescribeClusterSettingsResponse;
import dev.millrace.proto.v1.DescribeGroupRequest;
import dev.millrace.proto.v1.DescribeGroupResponse;
import dev.millrace.proto.v1.DescribeLogDirsRequest;
import dev.millrace.proto.v1.DescribeLogDirsResponse;
import dev.millrace.proto.v1.DescribeQuorumRequest;
import dev.millrace.proto.v1.DescribeQuorumResponse;
import dev.millrace.proto.v1.DescribeTopicRequest;
import dev.millrace.proto.v1.DescribeTopicResponse;
import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.ElectLeadersRequest;
import dev.millrace.proto.v1.ElectLeadersResponse;
import dev.millrace.proto.v1.Election;
import dev.millrace.proto.v1.ElectionResult;
import dev.millrace.proto.v1.GroupOffset;
import dev.millrace.proto.v1.GroupServiceGrpc;
import dev.millrace.proto.v1.GroupSummary;
import dev.millrace.proto.v1.GrowTopicRequest;
import dev.millrace.proto.v1.ListGroupsRequest;
import dev.millrace.proto.v1.ListGroupsResponse;
import dev.millrace.proto.v1.ListTopicsRequest;
import dev.millrace.proto.v1.ListTopicsResponse;
import dev.millrace.proto.v1.Setting;
import dev.millrace.proto.v1.Topic;
import dev.millrace.proto.v1.TopicServiceGrpc;
import io.grpc.MethodDescriptor;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Administers topics, groups and the cluster. Safe for any thread.
 *
 * <p>No method waits: each starts a call and gives its {@link Answer}, which fails with a {@link MillraceException}
 * after about the request time-out at the latest. Calls that are under way together take effect in any order. A change
 * whose answer is lost is not sent again: it fails with an unknown outcome. Descriptions are the messages of the gRPC
 * API, as one node knows them.
 *
 * <pre>{@code
 * admin.createTopic(TopicSpec.named("orders")).await();
 * admin.describeGroup("billing").thenAccept(group -> ...);
 * }</pre>
 */
public final class Admin {
    private final Session session;
    private final Requests requests;

    Admin(Session session) {
        this.session = session;
        this.requests = session.requests;
    }

    /**
     * Completes once the topic can be used, with a description that does not list its partitions. Fails with {@link
     * MillraceException.TopicExists} if the name is taken.
     */
    public Answer<Topic> createTopic(TopicSpec spec) {
        CreateTopicRequest request = spec.request();
        return session.change(() -> changeTopic(request.getTopic(), TopicServiceGrpc.getCreateTopicMethod(), request)
                .thenApply(CreateTopicResponse::getTopic));
    }

    /** Deletes the topic, its records and every group's offsets in it. The name can be used again at once. */
    public Answer<?> deleteTopic(String topic) {
        var request = DeleteTopicRequest.newBuilder().setTopic(topic).build();
        return session.change(() -> changeTopic(topic, TopicServiceGrpc.getDeleteTopicMethod(), request));
    }

    /** Adds partitions, up to this total. That changes which partition a key belongs to. */
    public Answer<?> growTopic(String topic, int partitionCount) {
        var request = GrowTopicRequest.newBuilder().setTopic(topic).setPartitionCount(partitionCount);
        return session.change(() -> changeTopic(topic, TopicServiceGrpc.getGrowTopicMethod(), request.build()));
    }

    /** Changes a topic's own settings. What is unset follows the cluster's value. */
    public Answer<?> alterTopic(String topic, SettingChange change) {
        return session.change(() -> changeTopic(topic, TopicServiceGrpc.getAlterTopicMethod(), change.forTopic(topic)));
    }

    /** In order of name, without their partitions. A long list is read in pages, so it is not of one instant. */
    public Answer<List<Topic>> listTopics() {
        return list(ListTopicsRequest.newBuilder());
    }

    /** The same, with the cluster's internal topics among them. */
    public Answer<List<Topic>> listAllTopics() {
        return list(ListTopicsRequest.newBuilder().setIncludeInternal(true));
    }

    private Answer<List<Topic>> list(ListTopicsRequest.Builder request) {
        var pages = new Pages<>(
                token -> requests.read(
                        TopicServiceGrpc.getListTopicsMethod(),
                        request.setPageToken(token).build()),
                ListTopicsResponse::getTopicsList,
                ListTopicsResponse::getNextPageToken);
        return session.ask(pages::readAll);
    }

    /** The topic's partitions and settings. Fails with {@link MillraceException.UnknownTopic} if there is none. */
    public Answer<DescribeTopicResponse> describeTopic(String topic) {
        var request = DescribeTopicRequest.newBuilder().setTopic(topic).build();
        return session.ask(() -> requests.read(TopicServiceGrpc.getDescribeTopicMethod(), request));
    }

    /** The first offset that each partition still keeps, in the order given. */
    public Answer<Map<TopicPartition, Long>> startOffsets(Collection<TopicPartition> partitions) {
        List<TopicPartition> asked = List.copyOf(partitions);
        return session.ask(() -> session.offsets.atEdge(asked, Edge.EDGE_START));
    }

    /** The offset after each partition's last committed record, in the order given. */
    public Answer<Map<TopicPartition, Long>> endOffsets(Collection<TopicPartition> partitions) {
        List<TopicPartition> asked = List.copyOf(partitions);
        return session.ask(() -> session.offsets.atEdge(asked, Edge.EDGE_END));
    }

    /** Each partition's first record stamped at or after the time, in milliseconds since 1970, or else its end. */
    public Answer<Map<TopicPartition, Long>> offsetsAt(Collection<TopicPartition> partitions, long timeMs) {
        Arguments.atLeast("the time", timeMs, 0);
        List<TopicPartition> asked = List.copyOf(partitions);
        return session.ask(() -> session.offsets.atTime(asked, timeMs));
    }

    /**
     * Deletes each partition's records before its offset, for good, and gives the new starts in the order given. An offset
     * may be from {@link #endOffsets} or {@link #offsetsAt}. One below the start changes nothing, so the call can be
     * repeated. It completes once no failover can bring the records back.
     *
     * <p>Fails with {@link MillraceException.OffsetOutOfRange} for an offset past the end, and with the code {@code
     * POLICY_VIOLATION} for a topic that only compacts. It can succeed in part, as {@link #setGroupOffsets} can.
     */
    public Answer<Map<TopicPartition, Long>> deleteRecords(Map<TopicPartition, Long> before) {
        Map<TopicPartition, Long> asked = new LinkedHashMap<>(before);
        asked.forEach((partition, offset) -> Arguments.atLeast("the offset of " + partition, offset, 0));
        return session.change(() -> Deletions.before(asked, requests));
    }

    /** Every group that has members or offsets, in order of name. A long list is not of one instant. */
    public Answer<List<GroupSummary>> listGroups() {
        var pages = new Pages<>(
                token -> requests.read(
                        GroupServiceGrpc.getListGroupsMethod(),
                        ListGroupsRequest.newBuilder().setPageToken(token).build()),
                ListGroupsResponse::getGroupsList,
                ListGroupsResponse::getNextPageToken);
        return session.ask(pages::readAll);
    }

    /**
     * The group's members, and its offset and lag in each partition. A partition whose leader cannot be asked has an
     * error in place of its lag. Fails with {@link MillraceException.UnknownGroup} if there is no such group.
     */
    public Answer<DescribeGroupResponse> describeGroup(String group) {
        var request = DescribeGroupRequest.newBuilder().setGroup(group).build();
        return session.ask(() -> requests.read(GroupServiceGrpc.getDescribeGroupMethod(), request));
    }

    /** Where the group reads on, by topic and partition. Empty for a group that does not exist. */
    public Answer<Map<TopicPartition, Long>> groupOffsets(String group) {
        return session.ask(() -> new GroupOffsets(requests, group).fetchAll(GroupOffset::getOffset));
    }

    /** The same, with the leader epoch and the metadata that were committed with each offset. */
    public Answer<Map<TopicPartition, CommittedOffset>> groupCommits(String group) {
        return session.ask(() -> new GroupOffsets(requests, group).fetchAll(GroupOffsets::committed));
    }

    /**
     * Sets where a group reads on, and creates the group if need be. The offsets are not checked against the logs.
     * Fails with {@link MillraceException.GroupInUse} if it has members. If only some partitions are refused, the others
     * are set: the failure names the first, and its outcome counts as unknown.
     */
    public Answer<?> setGroupOffsets(String group, Map<TopicPartition, Long> offsets) {
        Map<TopicPartition, Long> asked = new LinkedHashMap<>(offsets);
        asked.forEach((partition, offset) -> Arguments.atLeast("the offset of " + partition, offset, 0));
        return session.change(() -> new GroupOffsets(requests, group).set(asked));
    }

    /**
     * Has the group forget these partitions. Fails with {@link MillraceException.GroupInUse} for a topic to which a member
     * subscribes. It can succeed in part, as {@link #setGroupOffsets} can.
     */
    public Answer<?> deleteGroupOffsets(String group, Collection<TopicPartition> partitions) {
        Set<TopicPartition> asked = new LinkedHashSet<>(partitions);
        return session.change(() -> new GroupOffsets(requests, group).delete(asked));
    }

    /**
     * Deletes the group and its offsets. Fails with {@link MillraceException.GroupInUse} if it has members, and with
     * {@link MillraceException.UnknownGroup} if there is no such group.
     */
    public Answer<?> deleteGroup(String group) {
        var request = DeleteGroupRequest.newBuilder().setGroup(group).build();
        return session.change(() -> requests.change(GroupServiceGrpc.getDeleteGroupMethod(), request));
    }

    /** The cluster's id and its brokers, live or not. */
    public Answer<Cluster> describeCluster() {
        return session.ask(requests::cluster);
    }

    /** Each broker's data folder, with the size of every replica. A broker that does not answer has an error instead. */
    public Answer<List<BrokerLogDir>> describeLogDirs() {
        return logDirs(DescribeLogDirsRequest.newBuilder().setAllTopics(true).build());
    }

    /** The same, listing only these topics' replicas; with no topics, only each broker's totals. */
    public Answer<List<BrokerLogDir>> describeLogDirs(Collection<String> topics) {
        return logDirs(DescribeLogDirsRequest.newBuilder().addAllTopics(topics).build());
    }

    private Answer<List<BrokerLogDir>> logDirs(DescribeLogDirsRequest request) {
        return session.ask(() -> requests.read(ClusterServiceGrpc.getDescribeLogDirsMethod(), request)
                .thenApply(DescribeLogDirsResponse::getLogDirsList));
    }

    /** The controllers, and how far each has come in the metadata log. */
    public Answer<DescribeQuorumResponse> describeQuorum() {
        return session.ask(() -> requests.read(
                ClusterServiceGrpc.getDescribeQuorumMethod(), DescribeQuorumRequest.getDefaultInstance()));
    }

    /** The values that topics and brokers have unless they set their own, in order of name. */
    public Answer<List<Setting>> clusterSettings() {
        return settings(DescribeClusterSettingsRequest.newBuilder());
    }

    /** Changes those values, for existing topics too. What is unset goes back to the files, or the default. */
    public Answer<?> alterClusterSettings(SettingChange change) {
        return alter(change.forCluster());
    }

    /** Every setting of that broker, in order of name. It need not be up. */
    public Answer<List<Setting>> brokerSettings(int nodeId) {
        return settings(DescribeClusterSettingsRequest.newBuilder().setNodeId(nodeId));
    }

    /** Changes one broker's own values, which come before the cluster's. */
    public Answer<?> alterBrokerSettings(int nodeId, SettingChange change) {
        return alter(change.forCluster().setNodeId(nodeId));
    }

    /** Holds an election in every partition that needs one of this kind, and lists only those. */
    public Answer<List<ElectionResult>> electLeaders(Election election) {
        return elect(ElectLeadersRequest.newBuilder().setElection(election).setAllTopics(true));
    }

    /** Holds an election in each partition. One that fails has an error in its result, and does not stop the others. */
    public Answer<List<ElectionResult>> electLeaders(Election election, Collection<TopicPartition> partitions) {
        var request = ElectLeadersRequest.newBuilder().setElection(election);
        partitions.forEach(partition ->
                request.addTopicsBuilder().setTopic(partition.topic()).addPartitions(partition.index()));
        return partitions.isEmpty() ? session.ask(() -> CompletableFuture.completedFuture(List.of())) : elect(request);
    }

    private Answer<List<ElectionResult>> elect(ElectLeadersRequest.Builder request) {
        return session.change(() -> requests.change(ClusterServiceGrpc.getElectLeadersMethod(), request.build())
                .thenApply(ElectLeadersResponse::getResultsList));
    }

    /** Completes once this client's own producers and consumers know of the change. */
    private <Q, A> CompletableFuture<A> changeTopic(String topic, MethodDescriptor<Q, A> method, Q request) {
        return requests.change(method, request)
                .thenCompose(answer -> session.cluster.catchUp(topic).thenApply(caughtUp -> answer));
    }

    private Answer<List<Setting>> settings(DescribeClusterSettingsRequest.Builder request) {
        return session.ask(() -> requests.read(ClusterServiceGrpc.getDescribeClusterSettingsMethod(), request.build())
                .thenApply(DescribeClusterSettingsResponse::getSettingsList));
    }

    private Answer<?> alter(AlterClusterSettingsRequest.Builder request) {
        return session.change(
                () -> requests.change(ClusterServiceGrpc.getAlterClusterSettingsMethod(), request.build()));
    }
}
