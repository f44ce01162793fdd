package dev.millrace.grpc;

import dev.millrace.metadata.NewTopic;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.settings.Described;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.proto.v1.AlterTopicRequest;
import dev.millrace.proto.v1.AlterTopicResponse;
import dev.millrace.proto.v1.Assignment;
import dev.millrace.proto.v1.CreateTopicRequest;
import dev.millrace.proto.v1.CreateTopicResponse;
import dev.millrace.proto.v1.DeleteTopicRequest;
import dev.millrace.proto.v1.DeleteTopicResponse;
import dev.millrace.proto.v1.DescribeTopicRequest;
import dev.millrace.proto.v1.DescribeTopicResponse;
import dev.millrace.proto.v1.GrowTopicRequest;
import dev.millrace.proto.v1.GrowTopicResponse;
import dev.millrace.proto.v1.ListTopicsRequest;
import dev.millrace.proto.v1.ListTopicsResponse;
import dev.millrace.service.Service;
import java.util.List;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;

/** Serves {@code TopicService}. */
final class TopicAdmin {
    private static final int PAGE_TOPICS_MAX = 10_000;

    private final Service service;
    private final TopicLookup topics;

    TopicAdmin(Service service, TopicLookup topics) {
        this.service = service;
        this.topics = topics;
    }

    void create(CreateTopicRequest request, Call<CreateTopicResponse> call) {
        var topic = new NewTopic(
                request.getTopic(),
                count(
                        request.hasPartitionCount(),
                        request.getPartitionCount(),
                        "partition_count",
                        ErrorCode.INVALID_PARTITIONS),
                count(
                        request.hasReplicationFactor(),
                        request.getReplicationFactor(),
                        "replication_factor",
                        ErrorCode.INVALID_REPLICATION_FACTOR),
                replicas(request.getAssignmentsList()),
                new TreeMap<>(request.getSettingsMap()));
        service.admin().createTopic(topic, request.getValidateOnly(), call.timeoutMs(), call.finishChange(created -> {
            var response = CreateTopicResponse.newBuilder();
            response.getTopicBuilder()
                    .setName(topic.name())
                    .setId(request.getValidateOnly() ? "" : created.id().toString())
                    .setPartitionCount(created.partitions())
                    .setReplicationFactor(created.replicationFactor())
                    .setMaxBatchBytes(created.settings().maxBatchBytes());
            return response.build();
        }));
    }

    void delete(DeleteTopicRequest request, Call<DeleteTopicResponse> call) {
        Consumer<Result<UUID>> answer = call.finishChange(
                id -> DeleteTopicResponse.newBuilder().setTopicId(id.toString()).build());
        if (request.getTopicId().isEmpty()) {
            service.admin().deleteTopic(request.getTopic(), call.timeoutMs(), answer);
        } else {
            UUID id = BadRequest.unlessOk(topics.find(request.getTopic(), request.getTopicId()))
                    .id();
            service.admin().deleteTopic(id, call.timeoutMs(), result -> answer.accept(result.map(name -> id)));
        }
    }

    void grow(GrowTopicRequest request, Call<GrowTopicResponse> call) {
        if (!request.getTopicId().isEmpty()) {
            BadRequest.unlessOk(topics.find(request.getTopic(), request.getTopicId()));
        }
        service.admin()
                .growTopic(
                        request.getTopic(),
                        request.getPartitionCount(),
                        replicas(request.getAssignmentsList()),
                        request.getValidateOnly(),
                        call.timeoutMs(),
                        call.finishChange(id -> GrowTopicResponse.newBuilder()
                                .setTopicId(id.toString())
                                .build()));
    }

    void alter(AlterTopicRequest request, Call<AlterTopicResponse> call) {
        if (!request.getTopicId().isEmpty()) {
            BadRequest.unlessOk(topics.find(request.getTopic(), request.getTopicId()));
        }
        service.admin()
                .alterTopic(
                        request.getTopic(),
                        SettingFields.changes(request),
                        request.getValidateOnly(),
                        call.timeoutMs(),
                        call.finishChange(id -> AlterTopicResponse.newBuilder()
                                .setTopicId(id.toString())
                                .build()));
    }

    void list(ListTopicsRequest request, Call<ListTopicsResponse> call) {
        int pageSize = Math.min(Fields.orDefault("page_size", request.getPageSize(), PAGE_TOPICS_MAX), PAGE_TOPICS_MAX);
        ListTopicsResponse.Builder response = ListTopicsResponse.newBuilder();
        for (Topic topic : service.metadata()
                .image()
                .topicsByName()
                .tailMap(request.getPageToken(), true)
                .values()) {
            if (topic.isInternal() && !request.getIncludeInternal()) {
                continue;
            }
            if (response.getTopicsCount() == pageSize) {
                response.setNextPageToken(topic.name());
                break;
            }
            response.addTopics(Descriptions.outline(topic));
        }
        call.finish(response.build());
    }

    void describe(DescribeTopicRequest request, Call<DescribeTopicResponse> call) {
        call.finish(topics.find(request.getTopic(), request.getTopicId())
                .map(topic -> DescribeTopicResponse.newBuilder()
                        .setTopic(Descriptions.inFull(topic))
                        .addAllSettings(SettingFields.describe(Described.ofTopic(
                                topic, service.metadata().image().settings())))
                        .build()));
    }

    private static int count(boolean given, int value, String name, ErrorCode code) {
        if (given && value < 1) {
            throw new BadRequest(code.because(name + " is " + value + "; give at least 1, or leave it out"));
        }
        return given ? value : NewTopic.DEFAULT;
    }

    private static List<List<Integer>> replicas(List<Assignment> assignments) {
        return assignments.stream().map(Assignment::getReplicasList).toList();
    }
}
