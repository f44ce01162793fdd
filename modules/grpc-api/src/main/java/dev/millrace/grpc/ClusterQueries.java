package dev.millrace.grpc;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.settings.Described;
import dev.millrace.proto.Result;
import dev.millrace.proto.v1.DescribeClusterSettingsRequest;
import dev.millrace.proto.v1.DescribeClusterSettingsResponse;
import dev.millrace.proto.v1.DescribeQuorumResponse;
import dev.millrace.proto.v1.GetMetadataRequest;
import dev.millrace.proto.v1.GetMetadataResponse;
import dev.millrace.proto.v1.WatchMetadataRequest;
import dev.millrace.proto.v1.WatchMetadataResponse;
import dev.millrace.service.Gather;
import dev.millrace.service.Service;
import java.util.List;
import java.util.TreeSet;

/** Serves the methods of {@code ClusterService} that change nothing. */
final class ClusterQueries {
    private final Service service;
    private final TopicLookup topics;

    ClusterQueries(Service service, TopicLookup topics) {
        this.service = service;
        this.topics = topics;
    }

    void getMetadata(GetMetadataRequest request, Call<GetMetadataResponse> call) {
        afterCreating(request.getAutoCreate() ? request.getTopicsList() : List.of(), call, () -> {
            MetadataImage image = service.metadata().image();
            GetMetadataResponse.Builder response = GetMetadataResponse.newBuilder()
                    .setCluster(Descriptions.cluster(service))
                    .setVersion(image.end());
            for (String name :
                    request.getAllTopics() ? image.topicsByName().keySet() : new TreeSet<>(request.getTopicsList())) {
                Topic topic = image.topic(name);
                if (topic != null) {
                    response.addTopics(Descriptions.inFull(topic));
                }
            }
            call.finish(response.build());
        });
    }

    void watchMetadata(WatchMetadataRequest request, Call<WatchMetadataResponse> call) {
        call.onStop(() -> call.fail(Call.STOPPING, false));
        afterCreating(
                request.getAutoCreate() ? request.getTopicsList() : List.of(),
                call,
                () -> new MetadataWatch(service, request, call).start());
    }

    void describeQuorum(Call<DescribeQuorumResponse> call) {
        service.admin().describeQuorum(call.timeoutMs(), result -> call.finish(result.map(Descriptions::quorum)));
    }

    void describeSettings(DescribeClusterSettingsRequest request, Call<DescribeClusterSettingsResponse> call) {
        MetadataImage image = service.metadata().image();
        List<Described> settings = request.hasNodeId()
                ? BadRequest.unlessOk(Described.ofBroker(image, request.getNodeId()))
                : Described.ofCluster(image);
        call.finish(DescribeClusterSettingsResponse.newBuilder()
                .addAllSettings(SettingFields.describe(settings))
                .build());
    }

    /** A topic that cannot be created is left out of the answer, like any other that does not exist. */
    private void afterCreating(List<String> names, Call<?> call, Runnable next) {
        Gather.<String, Result<Topic>>all(
                names, (name, onFound) -> topics.findOrCreate(name, "", onFound), found -> call.guarded(next));
    }
}
