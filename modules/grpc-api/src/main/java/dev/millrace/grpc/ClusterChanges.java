package dev.millrace.grpc;

import dev.millrace.metadata.ClusterAdmin;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.SettingChanges;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.v1.AlterClusterSettingsRequest;
import dev.millrace.proto.v1.AlterClusterSettingsResponse;
import dev.millrace.proto.v1.ElectLeadersRequest;
import dev.millrace.proto.v1.ElectLeadersResponse;
import dev.millrace.proto.v1.ElectionResult;
import dev.millrace.proto.v1.TopicPartitions;
import dev.millrace.service.Service;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Serves the methods of {@code ClusterService} that change something. */
final class ClusterChanges {
    private final Service service;
    private final TopicLookup topics;

    ClusterChanges(Service service, TopicLookup topics) {
        this.service = service;
        this.topics = topics;
    }

    void alterSettings(AlterClusterSettingsRequest request, Call<AlterClusterSettingsResponse> call) {
        SettingChanges changes = SettingFields.changes(request);
        Consumer<Result<ClusterSettings>> answer =
                call.finishChange(settings -> AlterClusterSettingsResponse.getDefaultInstance());
        ClusterAdmin admin = service.admin();
        if (request.hasNodeId()) {
            admin.alterBroker(request.getNodeId(), changes, request.getValidateOnly(), call.timeoutMs(), answer);
        } else {
            admin.alterCluster(changes, request.getValidateOnly(), call.timeoutMs(), answer);
        }
    }

    void electLeaders(ElectLeadersRequest request, Call<ElectLeadersResponse> call) {
        BadRequest.unless(
                request.getAllTopics() == request.getTopicsList().isEmpty(), "give either topics or all_topics");
        MetadataImage before = service.metadata().image();
        service.admin()
                .electLeaders(
                        Fields.election(request.getElection()),
                        partitions(request.getTopicsList()),
                        call.timeoutMs(),
                        call.finishChange(outcomes -> describe(outcomes, before)));
    }

    private List<PartitionId> partitions(List<TopicPartitions> wanted) {
        Set<PartitionId> partitions = new LinkedHashSet<>();
        Set<String> wholeTopics = new HashSet<>();
        for (TopicPartitions some : wanted) {
            Topic topic = BadRequest.unlessOk(topics.find(some.getTopic(), ""));
            for (int index : some.getPartitionsList()) {
                partitions.add(BadRequest.unlessOk(TopicLookup.partition(topic, index)));
            }
            if (some.getPartitionsCount() == 0 && wholeTopics.add(topic.name())) {
                for (int index = 0; index < topic.partitions().size(); index++) {
                    partitions.add(new PartitionId(topic.id(), index));
                }
            }
        }
        return List.copyOf(partitions);
    }

    /** A topic may have come or gone while the elections were held. */
    private ElectLeadersResponse describe(Map<PartitionId, Result<Integer>> outcomes, MetadataImage before) {
        MetadataImage now = service.metadata().image();
        List<ElectionResult> results = new ArrayList<>();
        outcomes.forEach((partition, outcome) -> {
            Topic topic = (before.topic(partition.topicId()) != null ? before : now).topic(partition.topicId());
            if (topic != null) {
                var result = ElectionResult.newBuilder().setTopic(topic.name()).setPartition(partition.index());
                results.add(
                        outcome.isOk()
                                ? result.setLeader(outcome.value()).build()
                                : result.setError(ApiErrors.toError(outcome.failure(), false))
                                        .build());
            }
        });
        results.sort(Comparator.comparing(ElectionResult::getTopic).thenComparingInt(ElectionResult::getPartition));
        return ElectLeadersResponse.newBuilder().addAllResults(results).build();
    }
}
