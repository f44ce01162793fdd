package dev.millrace.chaos.sim;

import dev.millrace.broker.Acks;
import dev.millrace.broker.AppendOutcome;
import dev.millrace.chaos.history.Anomaly;
import dev.millrace.chaos.history.History;
import dev.millrace.chaos.history.Partition;
import dev.millrace.metadata.ClusterAdmin;
import dev.millrace.metadata.NewTopic;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import dev.millrace.service.Service;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What groups read: the run's safe topic, and one like it that is grown, deleted and made again under them. */
final class GroupTopics {
    static final String FLEETING = "drafts";

    /** It matches both topics, and would match the offsets topic if any pattern could. */
    static final String PATTERN = "orders|dra.*|__.*";

    private static final long TIMEOUT_MS = 2_000;

    final History history;
    final UUID lastingId;

    private final SimulatedCluster cluster;
    private final RandomGenerator random;
    private final NewTopic model;
    private final Map<String, PartitionId> idsByName = new HashMap<>();
    private final Map<PartitionId, Long> fleetingEnds = new HashMap<>();

    GroupTopics(SimulatedCluster cluster, Plan plan) {
        this.cluster = cluster;
        this.random = cluster.simulation().random();
        this.model = plan.topics().get(0);
        this.lastingId =
                Objects.requireNonNull(cluster.image().topic(Plan.SAFE_TOPIC)).id();
        this.history = new History(cluster.simulation()::nowMs, this::found);
        cluster.createTopic(fleetingTopic());
    }

    Partition inHistory(PartitionId id) {
        idsByName.put(id.toString(), id);
        return history.partition(id.toString());
    }

    /** Of both topics. */
    List<PartitionId> partitions() {
        return Stream.of(Plan.SAFE_TOPIC, FLEETING)
                .flatMap(name -> partitionsOf(name).stream())
                .toList();
    }

    /** As far as any node knows. */
    List<PartitionId> partitionsOf(String name) {
        Topic topic = cluster.committedImage().topic(name);
        return topic == null
                ? List.of()
                : IntStream.range(0, topic.partitions().size())
                        .mapToObj(index -> new PartitionId(topic.id(), index))
                        .toList();
    }

    /** The offset below which a client has been told that records are committed. */
    long end(PartitionId id) {
        return id.topicId().equals(lastingId)
                ? cluster.ledger().account(id).promisedEnd()
                : fleetingEnds.getOrDefault(id, 0L);
    }

    /** Now and then, it changes the fleeting topic or writes to it. */
    void step() {
        int dice = random.nextInt(300);
        if (dice < 3) {
            cluster.onAnyServingBroker(service -> change(service.admin()));
        } else if (dice < 30) {
            cluster.onAnyServingBroker(this::write);
        }
    }

    private void change(ClusterAdmin admin) {
        int count = partitionsOf(FLEETING).size();
        if (count == 0) {
            admin.createTopic(fleetingTopic(), false, TIMEOUT_MS, created -> {
                cluster.tally().add(RarePath.TOPIC_MADE_AGAIN, created.isOk() ? 1 : 0);
            });
        } else if (count < Plan.PARTITIONS_MAX && random.nextBoolean()) {
            admin.growTopic(FLEETING, count + 1, List.of(), false, TIMEOUT_MS, grown -> {});
        } else {
            admin.deleteTopic(FLEETING, TIMEOUT_MS, deleted -> {});
        }
    }

    private NewTopic fleetingTopic() {
        return new NewTopic(FLEETING, 1, model.replicationFactor(), List.of(), model.settings());
    }

    private void write(Service service) {
        List<PartitionId> partitions = partitionsOf(FLEETING);
        if (partitions.isEmpty()) {
            return;
        }
        PartitionId id = Nemesis.pick(partitions, random);
        Batch batch = new BatchBuilder()
                .append(Payload.TIMESTAMP_MS, null, new byte[1])
                .build(Codec.NONE);
        service.routedLogs().append(id, batch.bytes(), Acks.ALL, TIMEOUT_MS, outcome -> {
            if (outcome instanceof AppendOutcome.Done done) {
                fleetingEnds.merge(id, done.baseOffset() + 1, Math::max);
            }
        });
    }

    /** Offsets and ownership end with their topic, and members hear of that later. */
    private void found(Anomaly anomaly) {
        PartitionId id = Objects.requireNonNull(idsByName.get(anomaly.partition()));
        if (cluster.committedImage().partition(id) != null) {
            throw new AssertionError(anomaly);
        }
    }
}
