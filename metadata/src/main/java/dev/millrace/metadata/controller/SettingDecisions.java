package dev.millrace.metadata.controller;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.SettingChanges;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicSetting;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.metadata.state.Records;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.metadata.MetadataRecord;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.pcollections.TreePMap;

/**
 * Changes to the settings of topics, and what they do to partitions. What the replica sets must give up is recorded
 * before the change, and the elections that it allows after it, so a draft is safe wherever it is cut.
 */
final class SettingDecisions {
    /** An internal topic has these as its own, so that no cluster-wide default weakens it. They cannot be changed. */
    static final Map<String, String> INTERNAL_SETTINGS = TreePMap.from(Map.of(
            TopicSetting.CLEANUP_POLICY.topicName(), "compact",
            TopicSetting.DURABILITY.topicName(), "synced",
            TopicSetting.UNCLEAN_LEADER_ELECTION_ENABLE.topicName(), "false"));

    private final LeaderDecisions leaders;

    SettingDecisions(LeaderDecisions leaders) {
        this.leaders = leaders;
    }

    /** Valid settings that a topic with this many replicas could never meet. */
    static Optional<Failure> checkMinIsr(Map<String, String> given, int replicationFactor) {
        String minIsr = given.get(TopicSetting.MIN_INSYNC_REPLICAS.topicName());
        return minIsr != null && Integer.parseInt(minIsr) > replicationFactor
                ? Optional.of(ErrorCode.INVALID_SETTING.because(
                        "min.insync.replicas is " + minIsr + ", which a replication factor of " + replicationFactor
                                + " can never meet; set it to " + replicationFactor + " or less, or use more replicas"))
                : Optional.empty();
    }

    Result<Topic> alterTopic(Draft draft, Topic topic, SettingChanges changes) {
        return changes.validate().flatMap(valid -> {
            Map<String, String> given = valid.applyTo(topic.settings().given());
            Optional<Failure> fault = checkMinIsr(given, replicationFactor(topic))
                    .or(() -> topic.isInternal() ? checkInternal(topic, given) : Optional.empty());
            if (fault.isPresent()) {
                return fault.get().asResult();
            }
            if (!given.equals(topic.settings().given())) {
                TopicSettings next = draft.image().settingsOf(given);
                change(draft, List.of(topic), any -> next, Records.topicSettingsSet(topic.id(), given));
            }
            return Result.ok(topic);
        });
    }

    void setDefaults(Draft draft, Map<String, String> live, Map<String, String> file) {
        MetadataImage image = draft.image();
        if (!live.equals(image.liveTopicDefaults()) || !file.equals(image.topicDefaults())) {
            MetadataImage next = image.withTopicDefaults(live, file);
            change(
                    draft,
                    image.topics(),
                    topic -> next.settingsOf(topic.settings().given()),
                    Records.topicDefaultsSet(live, file));
        }
    }

    private static Optional<Failure> checkInternal(Topic topic, Map<String, String> given) {
        String minIsr = TopicSetting.MIN_INSYNC_REPLICAS.topicName();
        int majority = replicationFactor(topic) / 2 + 1;
        Optional<String> rule = given.containsKey(minIsr) && Integer.parseInt(given.get(minIsr)) < majority
                ? Optional.of(minIsr + " is at least " + majority)
                : INTERNAL_SETTINGS.entrySet().stream()
                        .filter(fixed -> !fixed.getValue().equals(given.get(fixed.getKey())))
                        .findFirst()
                        .map(fixed -> fixed.getKey() + " stays " + fixed.getValue());
        return rule.map(broken -> ErrorCode.INVALID_SETTING.because(
                "Topic '" + topic.name() + "' is internal: so that no committed offset is lost, its " + broken));
    }

    private void change(
            Draft draft, Collection<Topic> topics, Function<Topic, TopicSettings> next, MetadataRecord change) {
        List<Topic> affected = topics.stream()
                .filter(topic -> bearsOnElections(topic, next.apply(topic)))
                .toList();
        for (Topic topic : affected) {
            TopicSettings settings = next.apply(topic);
            forEachPartition(draft, topic, id -> prepare(draft, id, settings));
        }
        draft.add(change);
        affected.forEach(topic -> forEachPartition(draft, topic, id -> leaders.review(draft, id)));
    }

    /**
     * Where a lower minimum lets commits resume, nobody outside the ISR can be relied on any longer. Where they stand
     * still, syncing from now on does not bring back what a crash has taken.
     */
    private static void prepare(Draft draft, PartitionId id, TopicSettings next) {
        PartitionState partition = draft.partition(id);
        boolean becomesSynced = next.isSynced() && !draft.topic(id).settings().isSynced();
        PartitionState sets = ReplicaSets.withIsr(
                becomesSynced ? partition.asLatelyUnsynced() : partition,
                partition.isr(),
                next.minInSyncReplicas(partition.replicas().size()));
        if (!sets.equals(partition)) {
            draft.change(id, sets);
        }
    }

    private static boolean bearsOnElections(Topic topic, TopicSettings next) {
        TopicSettings now = topic.settings();
        int replicas = replicationFactor(topic);
        return now.minInSyncReplicas(replicas) != next.minInSyncReplicas(replicas)
                || now.isSynced() != next.isSynced()
                || now.allowsUncleanElection() != next.allowsUncleanElection();
    }

    private static void forEachPartition(Draft draft, Topic topic, Consumer<PartitionId> step) {
        for (int index = 0; index < topic.partitions().size(); index++) {
            step.accept(new PartitionId(topic.id(), index));
            draft.allowCut();
        }
    }

    private static int replicationFactor(Topic topic) {
        return topic.partitions().get(0).replicas().size();
    }
}
