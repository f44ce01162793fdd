package dev.millrace.chaos.sim;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.MessageLite;
import dev.millrace.coordinator.OffsetsTopic;
import dev.millrace.metadata.NewTopic;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.v1.DescribeGroupRequest;
import dev.millrace.proto.v1.DescribeGroupResponse;
import dev.millrace.proto.v1.FetchOffsetsRequest;
import dev.millrace.proto.v1.GroupOffset;
import dev.millrace.proto.v1.GroupServiceGrpc;
import dev.millrace.proto.v1.GroupSubscription;
import dev.millrace.proto.v1.Join;
import dev.millrace.runtime.sim.Simulation;
import io.grpc.MethodDescriptor;
import java.util.List;
import java.util.Map;

/** Three nodes, the topic "orders" of two partitions, and the group "billing", for stories about GroupService. */
abstract class GrpcGroups {
    final Simulation sim = new Simulation(1);
    final SimulatedCluster cluster = new SimulatedCluster(sim, Shape.combined(3));
    final List<PartitionId> orders = cluster.createTopic(new NewTopic("orders", 2, 3, List.of(), Map.of()));
    final PartitionId home =
            OffsetsTopic.partitionOf("billing", cluster.image()).value();
    final SimulatedNode coordinator = cluster.leader(home);
    final SimulatedNode near = cluster.node(coordinator.id() % 3 + 1);
    final SimulatedNode far = cluster.node(near.id() % 3 + 1);

    static Join.Builder billing() {
        return Join.newBuilder()
                .setGroup("billing")
                .setSubscription(GroupSubscription.newBuilder().addTopics("orders"));
    }

    static GroupOffset.Builder at(int partition, long offset) {
        return GroupOffset.newBuilder()
                .setTopic("orders")
                .setPartition(partition)
                .setOffset(offset);
    }

    StubMember join(SimulatedNode node, Join.Builder join, int partitions) {
        var member = new StubMember(node, join);
        cluster.await(partitions + " partitions", () -> member.owned.size() == partitions || member.status != null);
        assertThat(member.status).isNull();
        return member;
    }

    /** One record to each partition. */
    void produce() {
        orders.forEach(partition ->
                assertThat(cluster.produce(partition).wasAcknowledged()).isTrue());
    }

    <Q extends MessageLite, A> StubCall<Q, A> call(MethodDescriptor<Q, A> method, Q request) {
        return StubCall.unary(cluster, far, method, request);
    }

    Map<Integer, Long> committed() {
        var request = FetchOffsetsRequest.newBuilder().setGroup("billing").build();
        return call(GroupServiceGrpc.getFetchOffsetsMethod(), request).answer().getOffsetsList().stream()
                .collect(toMap(GroupOffset::getPartition, GroupOffset::getOffset));
    }

    DescribeGroupResponse describe() {
        var request = DescribeGroupRequest.newBuilder().setGroup("billing").build();
        return call(GroupServiceGrpc.getDescribeGroupMethod(), request).answer();
    }
}
