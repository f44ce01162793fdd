package dev.millrace.metadata.controller;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.SettingChanges;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.metadata.settings.ClusterSettings.Values;
import dev.millrace.metadata.settings.Holder;
import dev.millrace.metadata.settings.Settings;
import dev.millrace.metadata.state.Records;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.metadata.MetadataRecord;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.pcollections.TreePMap;

/**
 * Changes to settings, and what they do to partitions. What the replica sets must give up is recorded
 * before the change, and the elections that it allows after it, so a draft is safe wherever it is cut.
 */
final class SettingDecisions {
    private final LeaderDecisions leaders;

    SettingDecisions(LeaderDecisions leaders) {
        this.leaders = leaders;
    }

    Result<Topic> alterTopic(Draft draft, Topic topic, SettingChanges changes) {
        TopicSettings now = topic.settings();
        return changes.applyTo(Holder.TOPIC, now.given(), now).flatMap(given -> {
            TopicSettings next = draft.image().settings().ofTopic(topic.name(), given);
            Optional<Failure> fault = SettingRules.checkTopic(next, replicationFactor(topic))
                    .or(() -> topic.isInternal()
                            ? SettingRules.checkInternal(topic.name(), next, replicationFactor(topic))
                            : Optional.empty());
            if (fault.isPresent()) {
                return fault.get().asResult();
            }
            if (!given.equals(now.given())) {
                change(draft, List.of(topic), any -> next, List.of(Records.topicSettingsSet(topic.id(), given)));
            }
            return Result.ok(topic);
        });
    }

    Result<ClusterSettings> alterBroker(Draft draft, int nodeId, SettingChanges changes) {
        ClusterSettings now = draft.image().settings();
        Values own = now.ofBroker(nodeId);
        return draft.image()
                .registered(nodeId)
                .flatMap(broker -> changes.applyTo(Holder.BROKER, own.live(), now.plainTopic()))
                .map(live -> {
                    draft.add(Records.brokerSettingsSet(nodeId, new Values(live, own.file())));
                    return draft.image().settings();
                });
    }

    /** The count of brokers includes those that have yet to register. */
    Result<ClusterSettings> alterCluster(Draft draft, SettingChanges changes, int brokers) {
        ClusterSettings now = draft.image().settings();
        return changes.applyTo(Holder.CLUSTER, now.live(), now.plainTopic()).flatMap(live -> {
            ClusterSettings next = now.withLive(live);
            Optional<Failure> fault = SettingRules.checkDefaults(
                            next, draft.image().topics())
                    .or(() -> SettingRules.checkDefaultReplicas(next, brokers));
            if (fault.isPresent()) {
                return fault.get().asResult();
            }
            setDefaults(draft, next);
            return Result.ok(next);
        });
    }

    /**
     * Records what a node was started with, and follows the files. Only where that would make topics synced, their
     * durability is left to {@link #followFiles}.
     */
    void takeFile(Draft draft, int nodeId, Map<String, String> file) {
        Values own = draft.image().settings().ofBroker(nodeId);
        if (!own.file().equals(file)) {
            draft.add(Records.brokerSettingsSet(nodeId, new Values(own.live(), file)));
        }
        ClusterSettings now = draft.image().settings();
        ClusterSettings next = now.followingFiles();
        boolean makesSynced = !now.plainTopic().isSynced()
                && next.plainTopic().isSynced()
                && draft.image().topics().stream().anyMatch(topic -> !topic.isInternal());
        if (makesSynced) {
            next = next.withFileDefaults(TreePMap.from(next.topicDefaults().file())
                    .plus(Settings.DURABILITY.key(), now.plainTopic().get(Settings.DURABILITY)));
        }
        setDefaults(draft, next);
    }

    /** Only once it is known which brokers had crashed when the last file was taken. */
    void followFiles(Draft draft) {
        setDefaults(draft, draft.image().settings().followingFiles());
    }

    private void setDefaults(Draft draft, ClusterSettings next) {
        ClusterSettings now = draft.image().settings();
        List<MetadataRecord> records = new ArrayList<>();
        if (!next.nodeDefaults().equals(now.nodeDefaults())) {
            records.add(Records.nodeDefaultsSet(next.nodeDefaults()));
        }
        if (!next.topicDefaults().equals(now.topicDefaults())) {
            records.add(Records.topicDefaultsSet(next.topicDefaults()));
        }
        change(
                draft,
                next.topicDefaults().equals(now.topicDefaults())
                        ? List.of()
                        : draft.image().topics(),
                topic -> next.ofTopic(topic.name(), topic.settings().given()),
                records);
    }

    private void change(
            Draft draft, Collection<Topic> topics, Function<Topic, TopicSettings> next, List<MetadataRecord> change) {
        List<Topic> affected = topics.stream()
                .filter(topic -> bearsOnElections(topic, next.apply(topic)))
                .toList();
        for (Topic topic : affected) {
            TopicSettings settings = next.apply(topic);
            forEachPartition(draft, topic, id -> prepare(draft, id, settings));
        }
        change.forEach(draft::add);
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
