package dev.millrace.chaos.real.cluster;

import com.google.common.util.concurrent.ListenableFuture;
import com.google.protobuf.ByteString;
import dev.millrace.proto.Address;
import dev.millrace.proto.v1.ClusterServiceGrpc;
import dev.millrace.proto.v1.DescribeQuorumRequest;
import dev.millrace.proto.v1.DescribeQuorumResponse;
import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.ElectLeadersRequest;
import dev.millrace.proto.v1.Election;
import dev.millrace.proto.v1.FetchRequest;
import dev.millrace.proto.v1.FetchResponse;
import dev.millrace.proto.v1.FindOffsetsRequest;
import dev.millrace.proto.v1.GetMetadataRequest;
import dev.millrace.proto.v1.GetMetadataResponse;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.OffsetQuery;
import dev.millrace.proto.v1.OffsetResult;
import dev.millrace.proto.v1.ProduceRequest;
import dev.millrace.proto.v1.ProduceResponse;
import dev.millrace.proto.v1.Record;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.AbstractStub;
import java.net.InetSocketAddress;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;

/** Single gRPC calls to one node, which are never tried again. They fail with {@code StatusRuntimeException}. */
public final class NodeApi implements AutoCloseable {
    private static final long TIMEOUT_SECONDS = 5;

    private final ManagedChannel channel;

    NodeApi(Address address) {
        channel = NettyChannelBuilder.forAddress(new InetSocketAddress(address.host(), address.port()))
                .usePlaintext()
                .disableRetry()
                .build();
    }

    public GetMetadataResponse metadata() {
        return prepare(ClusterServiceGrpc.newBlockingStub(channel))
                .getMetadata(GetMetadataRequest.newBuilder().setAllTopics(true).build());
    }

    public DescribeQuorumResponse quorum() {
        return prepare(ClusterServiceGrpc.newBlockingStub(channel))
                .describeQuorum(DescribeQuorumRequest.getDefaultInstance());
    }

    public void electPreferredLeaders() {
        prepare(ClusterServiceGrpc.newBlockingStub(channel))
                .electLeaders(ElectLeadersRequest.newBuilder()
                        .setElection(Election.ELECTION_PREFERRED)
                        .setAllTopics(true)
                        .build());
    }

    public ListenableFuture<ProduceResponse> produce(String topic, int partition, byte[] value) {
        return prepare(LogServiceGrpc.newFutureStub(channel))
                .produce(ProduceRequest.newBuilder()
                        .setTopic(topic)
                        .setPartition(partition)
                        .addRecords(Record.newBuilder().setValue(ByteString.copyFrom(value)))
                        .build());
    }

    /** Empty if the partition's leader, as this node knows it, does not tell. */
    public OptionalLong start(String topic, int partition) {
        OffsetResult result = prepare(LogServiceGrpc.newBlockingStub(channel))
                .findOffsets(FindOffsetsRequest.newBuilder()
                        .addQueries(OffsetQuery.newBuilder()
                                .setTopic(topic)
                                .setPartition(partition)
                                .setEdge(Edge.EDGE_START))
                        .build())
                .getResults(0);
        return result.hasOffset() ? OptionalLong.of(result.getOffset()) : OptionalLong.empty();
    }

    /** At most one record. */
    public FetchResponse fetch(String topic, int partition, long offset) {
        return prepare(LogServiceGrpc.newBlockingStub(channel))
                .fetch(FetchRequest.newBuilder()
                        .setTopic(topic)
                        .setPartition(partition)
                        .setOffset(offset)
                        .setMaxRecords(1)
                        .build());
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }

    /** gRPC's back-off would otherwise pass for a node that is slow to come back. */
    private <S extends AbstractStub<S>> S prepare(S stub) {
        if (channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE) {
            channel.resetConnectBackoff();
        }
        return stub.withDeadlineAfter(TIMEOUT_SECONDS, TimeUnit.SECONDS);
    }
}
