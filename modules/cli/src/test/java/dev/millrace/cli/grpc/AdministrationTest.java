package dev.millrace.cli.grpc;

import static dev.millrace.cli.grpc.Stubs.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.cli.TestCluster;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.Assignment;
import dev.millrace.proto.v1.Broker;
import dev.millrace.proto.v1.ClusterServiceGrpc;
import dev.millrace.proto.v1.CreateTopicRequest;
import dev.millrace.proto.v1.DeleteTopicRequest;
import dev.millrace.proto.v1.DescribeQuorumRequest;
import dev.millrace.proto.v1.DescribeQuorumResponse;
import dev.millrace.proto.v1.DescribeTopicRequest;
import dev.millrace.proto.v1.DescribeTopicResponse;
import dev.millrace.proto.v1.GetMetadataRequest;
import dev.millrace.proto.v1.GetMetadataResponse;
import dev.millrace.proto.v1.GrowTopicRequest;
import dev.millrace.proto.v1.ListTopicsRequest;
import dev.millrace.proto.v1.ListTopicsResponse;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.Partition;
import dev.millrace.proto.v1.QuorumMember;
import dev.millrace.proto.v1.Setting;
import dev.millrace.proto.v1.SettingSource;
import dev.millrace.proto.v1.Topic;
import dev.millrace.proto.v1.TopicServiceGrpc;
import dev.millrace.proto.v1.WatchMetadataRequest;
import dev.millrace.proto.v1.WatchMetadataResponse;
import io.grpc.Status;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class AdministrationTest extends OnSharedCluster {
    @Test
    void aTopicIsCreatedGrownDescribedAndDeleted() {
        String name = Stubs.newName();
        var create = CreateTopicRequest.newBuilder()
                .setTopic(name)
                .setPartitionCount(2)
                .setReplicationFactor(2)
                .putSettings("durability", "replicated");
        assertThat(node.topics
                        .createTopic(create.setValidateOnly(true).build())
                        .getTopic()
                        .getId())
                .isEmpty();
        Topic created =
                node.topics.createTopic(create.setValidateOnly(false).build()).getTopic();
        assertFails(Status.Code.ALREADY_EXISTS, ErrorCode.TOPIC_EXISTS, () -> node.topics.createTopic(create.build()));

        node.topics.growTopic(GrowTopicRequest.newBuilder()
                .setTopic(name)
                .setPartitionCount(3)
                .addAssignments(Assignment.newBuilder().addReplicas(3).addReplicas(1))
                .build());
        var describe = DescribeTopicRequest.newBuilder().setTopic(name).build();
        DescribeTopicResponse described = node.topics.describeTopic(describe);
        assertThat(described.getTopic().toBuilder().clearPartitions().build())
                .isEqualTo(created.toBuilder().setPartitionCount(3).build());
        assertThat(described.getTopic().getPartitions(2).getReplicasList()).containsExactly(3, 1);
        assertThat(described.getSettingsList())
                .extracting(Setting::getName, Setting::getValue, Setting::getSource)
                .contains(
                        tuple("durability", "replicated", SettingSource.SETTING_SOURCE_TOPIC),
                        tuple("min.insync.replicas", "2", SettingSource.SETTING_SOURCE_DEFAULT));

        var delete = DeleteTopicRequest.newBuilder()
                .setTopic(name)
                .setTopicId(created.getId())
                .build();
        assertThat(node.topics.deleteTopic(delete).getTopicId()).isEqualTo(created.getId());
        assertFails(
                Status.Code.NOT_FOUND, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, () -> node.topics.describeTopic(describe));
    }

    @Test
    void badTopicsAreRefusedWithTheCause() {
        assertRefused(ErrorCode.INVALID_TOPIC_NAME, "a b", request -> request.setTopic("a b"));
        assertRefused(ErrorCode.INVALID_SETTING, "durability", request -> request.putSettings("durabilty", "synced"));
        assertRefused(ErrorCode.INVALID_PARTITIONS, "-1", request -> request.setPartitionCount(-1));
        assertRefused(ErrorCode.INVALID_REPLICATION_FACTOR, "4", request -> request.setReplicationFactor(4));
        assertRefused(
                ErrorCode.INVALID_ASSIGNMENT,
                "9",
                request -> request.addAssignments(Assignment.newBuilder().addReplicas(9)));
    }

    @Test
    void topicsAreListedAPageAtATime() {
        List<String> created = List.of(node.createTopic(), node.createTopic(), node.createTopic());
        List<String> listed = new ArrayList<>();
        var request = ListTopicsRequest.newBuilder().setPageSize(2);
        do {
            ListTopicsResponse page = node.topics.listTopics(request.build());
            assertThat(page.getTopicsCount()).isBetween(1, 2);
            page.getTopicsList().forEach(topic -> listed.add(topic.getName()));
            request.setPageToken(page.getNextPageToken());
        } while (!request.getPageToken().isEmpty());
        assertThat(listed).containsAll(created).isSorted().doesNotHaveDuplicates();
        assertThat(listed).doesNotContain("__consumer_offsets");
    }

    @Test
    void metadataNamesBrokersAndLeaders() {
        String topic = node.createTopic();
        GetMetadataResponse metadata = node.cluster.getMetadata(GetMetadataRequest.newBuilder()
                .addTopics(topic)
                .addTopics("absent")
                .setAutoCreate(true)
                .build());
        assertThat(metadata.getCluster().getId()).isNotEmpty();
        assertThat(metadata.getCluster().getBrokersList())
                .extracting(Broker::getGrpcAddress)
                .containsExactly(TestCluster.shared().grpcBootstrap().split(",", -1));
        assertThat(metadata.getTopicsList()).extracting(Topic::getName).containsExactly(topic);
        assertThat(metadata.getTopics(0).getPartitionsList())
                .extracting(Partition::getLeader, Partition::getIsrCount)
                .containsExactly(tuple(1, 3), tuple(2, 3), tuple(3, 3));
    }

    @Test
    void aWatchSendsASnapshotThenChangesAndHeartbeats() {
        String watched = node.createTopic();
        var watch = node.cluster.watchMetadata(
                WatchMetadataRequest.newBuilder().addTopics(watched).build());
        WatchMetadataResponse snapshot = watch.next();
        assertThat(snapshot.getCluster().getBrokersCount()).isEqualTo(3);
        assertThat(snapshot.getTopics(0).getPartitionsCount()).isEqualTo(3);

        node.createTopic();
        WatchMetadataResponse heartbeat = watch.next();
        assertThat(heartbeat.getTopicsList()).isEmpty();

        node.topics.growTopic(GrowTopicRequest.newBuilder()
                .setTopic(watched)
                .setPartitionCount(4)
                .build());
        Topic grown = nextChange(watch).getTopics(0);
        assertThat(grown.getPartitionCount()).isEqualTo(4);
        assertThat(grown.getPartitionsList()).extracting(Partition::getIndex).containsExactly(3);

        node.topics.deleteTopic(
                DeleteTopicRequest.newBuilder().setTopic(watched).build());
        assertThat(nextChange(watch).getDeletedTopicsList()).containsExactly(watched);
        node.topics.createTopic(
                CreateTopicRequest.newBuilder().setTopic(watched).build());
        assertThat(nextChange(watch).getTopics(0).getId()).isNotEqualTo(grown.getId());
    }

    @Test
    void theQuorumIsDescribed() {
        DescribeQuorumResponse quorum = node.cluster.describeQuorum(DescribeQuorumRequest.getDefaultInstance());
        assertThat(quorum.getVotersList())
                .extracting(QuorumMember::getNodeId)
                .containsExactlyInAnyOrder(1, 2, 3)
                .contains(quorum.getLeaderId());
        assertThat(quorum.getCommittedEnd()).isPositive();
    }

    @Test
    void healthAndReflectionKnowTheServices() throws Exception {
        var check = HealthCheckRequest.newBuilder()
                .setService(LogServiceGrpc.SERVICE_NAME)
                .build();
        assertThat(HealthGrpc.newBlockingStub(node.channel).check(check).getStatus())
                .isEqualTo(ServingStatus.SERVING);
        var reflection = ServerReflectionGrpc.newBlockingV2Stub(node.channel).serverReflectionInfo();
        reflection.write(
                ServerReflectionRequest.newBuilder().setListServices("").build());
        assertThat(reflection.read().getListServicesResponse().getServiceList())
                .extracting(service -> service.getName())
                .contains(
                        LogServiceGrpc.SERVICE_NAME,
                        TopicServiceGrpc.SERVICE_NAME,
                        ClusterServiceGrpc.SERVICE_NAME,
                        "grpc.reflection.v1alpha.ServerReflection");
    }

    private void assertRefused(ErrorCode reason, String mention, UnaryOperator<CreateTopicRequest.Builder> fault) {
        var request = fault.apply(CreateTopicRequest.newBuilder().setTopic(Stubs.newName()))
                .build();
        assertThat(assertFails(Status.Code.INVALID_ARGUMENT, reason, () -> node.topics.createTopic(request))
                        .getMessage())
                .contains(mention);
    }

    private static WatchMetadataResponse nextChange(Iterator<WatchMetadataResponse> watch) {
        WatchMetadataResponse update = watch.next();
        return update.getTopicsCount() + update.getDeletedTopicsCount() > 0 ? update : nextChange(watch);
    }
}
