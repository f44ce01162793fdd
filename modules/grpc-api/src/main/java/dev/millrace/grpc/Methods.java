package dev.millrace.grpc;

import com.google.protobuf.Message;
import dev.millrace.proto.v1.ClusterServiceGrpc;
import dev.millrace.proto.v1.GroupServiceGrpc;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.TopicServiceGrpc;
import dev.millrace.service.Service;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.PrototypeMarshaller;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Binds each method of the API to its handler. */
final class Methods {
    private final Calls calls;
    private final ServiceDescriptor generated;
    private final List<ServerMethodDefinition<?, ?>> bound = new ArrayList<>();

    private Methods(Calls calls, ServiceDescriptor generated) {
        this.calls = calls;
        this.generated = generated;
    }

    static List<ServerServiceDefinition> bind(Service service, Calls calls) {
        var topics = new TopicLookup(service);
        return List.of(
                logs(service, calls, topics),
                groups(service, calls, topics),
                topics(service, calls, topics),
                cluster(service, calls, topics));
    }

    private static ServerServiceDefinition logs(Service service, Calls calls, TopicLookup topics) {
        var intake = new Intake(service.loop(), service.meters());
        var produce = new Produce(service, topics, intake);
        var offsets = new FindOffsets(service.routedLogs(), topics);
        var deletions = new DeleteRecords(service.routedLogs(), topics);
        return new Methods(calls, LogServiceGrpc.getServiceDescriptor())
                .add(LogServiceGrpc.getProduceMethod(), produce::start)
                .add(
                        LogServiceGrpc.getProduceStreamMethod(),
                        call -> new ProduceStream(service, topics, intake, call).start())
                .addSimple(
                        LogServiceGrpc.getFetchMethod(),
                        (request, call) -> new Fetch(service, topics, request, call).start())
                .addSimple(
                        LogServiceGrpc.getSubscribeMethod(),
                        (request, call) -> new Subscribe(service, topics, request, call).start())
                .addSimple(LogServiceGrpc.getFindOffsetsMethod(), offsets::find)
                .addSimple(LogServiceGrpc.getDeleteRecordsMethod(), deletions::delete)
                .addSimple(
                        LogServiceGrpc.getCreateProducerIdMethod(), (request, call) -> produce.createProducerId(call))
                .build();
    }

    private static ServerServiceDefinition groups(Service service, Calls calls, TopicLookup topics) {
        var admin = new GroupAdmin(service, topics);
        return new Methods(calls, GroupServiceGrpc.getServiceDescriptor())
                .add(GroupServiceGrpc.getConsumeMethod(), call -> Consume.start(service, topics, call))
                .addSimple(GroupServiceGrpc.getCommitOffsetsMethod(), admin::commitOffsets)
                .addSimple(GroupServiceGrpc.getFetchOffsetsMethod(), admin::fetchOffsets)
                .addSimple(GroupServiceGrpc.getDeleteOffsetsMethod(), admin::deleteOffsets)
                .addSimple(GroupServiceGrpc.getListGroupsMethod(), admin::list)
                .addSimple(GroupServiceGrpc.getDescribeGroupMethod(), admin::describe)
                .addSimple(GroupServiceGrpc.getDeleteGroupMethod(), admin::delete)
                .build();
    }

    private static ServerServiceDefinition topics(Service service, Calls calls, TopicLookup topics) {
        var admin = new TopicAdmin(service, topics);
        return new Methods(calls, TopicServiceGrpc.getServiceDescriptor())
                .addSimple(TopicServiceGrpc.getCreateTopicMethod(), admin::create)
                .addSimple(TopicServiceGrpc.getDeleteTopicMethod(), admin::delete)
                .addSimple(TopicServiceGrpc.getGrowTopicMethod(), admin::grow)
                .addSimple(TopicServiceGrpc.getAlterTopicMethod(), admin::alter)
                .addSimple(TopicServiceGrpc.getListTopicsMethod(), admin::list)
                .addSimple(TopicServiceGrpc.getDescribeTopicMethod(), admin::describe)
                .build();
    }

    private static ServerServiceDefinition cluster(Service service, Calls calls, TopicLookup topics) {
        var cluster = new ClusterQueries(service, topics);
        var changes = new ClusterChanges(service, topics);
        var logDirs = new DescribeLogDirs(service, topics);
        return new Methods(calls, ClusterServiceGrpc.getServiceDescriptor())
                .addSimple(ClusterServiceGrpc.getGetMetadataMethod(), cluster::getMetadata)
                .addSimple(ClusterServiceGrpc.getWatchMetadataMethod(), cluster::watchMetadata)
                .addSimple(
                        ClusterServiceGrpc.getDescribeQuorumMethod(), (request, call) -> cluster.describeQuorum(call))
                .addSimple(ClusterServiceGrpc.getDescribeClusterSettingsMethod(), cluster::describeSettings)
                .addSimple(ClusterServiceGrpc.getAlterClusterSettingsMethod(), changes::alterSettings)
                .addSimple(ClusterServiceGrpc.getDescribeLogDirsMethod(), logDirs::describe)
                .addSimple(ClusterServiceGrpc.getElectLeadersMethod(), changes::electLeaders)
                .build();
    }

    /** A method with one request, which is read at once. */
    private <Q extends Message, R extends Message> Methods addSimple(
            MethodDescriptor<Q, R> method, BiConsumer<Q, Call<R>> handler) {
        Q prototype =
                Objects.requireNonNull(((PrototypeMarshaller<Q>) method.getRequestMarshaller()).getMessagePrototype());
        return add(method, call -> {
            call.onRequest(bytes -> handler.accept(RequestBytes.parse(bytes, prototype), call));
            call.readRequest();
        });
    }

    private <R extends Message> Methods add(MethodDescriptor<?, R> method, Consumer<Call<R>> handler) {
        var meters = new MethodMeters(calls.meters(), Objects.requireNonNull(method.getBareMethodName()));
        bound.add(ServerMethodDefinition.create(
                method.toBuilder(RequestBytes.MARSHALLER, method.getResponseMarshaller())
                        .build(),
                (call, headers) -> calls.start(call, meters, handler)));
        return this;
    }

    private ServerServiceDefinition build() {
        var descriptor =
                ServiceDescriptor.newBuilder(generated.getName()).setSchemaDescriptor(generated.getSchemaDescriptor());
        bound.forEach(method -> descriptor.addMethod(method.getMethodDescriptor()));
        var definition = ServerServiceDefinition.builder(descriptor.build());
        bound.forEach(definition::addMethod);
        return definition.build();
    }
}
