package dev.millrace.chaos.sim;

import dev.millrace.client.MillraceException;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.cluster.Offsets;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.v1.AlterClusterSettingsRequest;
import dev.millrace.proto.v1.AlterTopicRequest;
import dev.millrace.proto.v1.ClusterServiceGrpc;
import dev.millrace.proto.v1.CreateTopicRequest;
import dev.millrace.proto.v1.DeleteTopicRequest;
import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.ElectLeadersRequest;
import dev.millrace.proto.v1.Election;
import dev.millrace.proto.v1.GrowTopicRequest;
import dev.millrace.proto.v1.TopicPartitions;
import dev.millrace.proto.v1.TopicServiceGrpc;
import dev.millrace.runtime.Timer;
import io.grpc.MethodDescriptor;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/** Administers the cluster through the SDK during faults, and holds it to its answers. */
final class Operator {
    private final SdkClient client;
    private final SimulatedCluster cluster;
    private final Plan plan;
    private final RandomGenerator random;
    private final Timer ticks;
    /** Whether each topic must exist. One whose last call has no certain outcome is left out. */
    private final Map<String, Boolean> promised = new TreeMap<>();

    private final Map<String, Integer> promisedPartitions = new TreeMap<>();
    private int created;

    Operator(SdkClient client, SimulatedCluster cluster, Plan plan) {
        this.client = client;
        this.cluster = cluster;
        this.plan = plan;
        this.random = client.random();
        this.ticks = client.machine.loop().repeat(200L << random.nextInt(3), this::act);
    }

    void stop() {
        ticks.cancel();
    }

    /** Creates topics until one is created. */
    void createTopic(Runnable onCreated) {
        client.insist(
                () -> client.requests.change(
                        TopicServiceGrpc.getCreateTopicMethod(), creation(newName(), plan.copies())),
                answer -> onCreated.run());
    }

    void check() {
        MetadataImage image = cluster.image();
        promised.forEach((name, exists) -> {
            if (exists != (image.topic(name) != null)) {
                throw new AssertionError(name + (exists ? " must exist, and does not" : " must not exist, and does"));
            }
        });
        promisedPartitions.forEach((name, count) -> {
            if (topic(name).partitions().size() < count) {
                throw new AssertionError(name + " was grown to " + count + " partitions, and has fewer");
            }
        });
    }

    private void act() {
        Topic topic =
                topic(plan.topics().get(random.nextInt(plan.topics().size())).name());
        if (isAvailable(topic) && topic.partitions().get(0).leader() == PartitionState.NO_LEADER) {
            elect(Election.ELECTION_UNCLEAN, topic);
            return;
        }
        switch (random.nextInt(12)) {
            case 0, 1, 2 -> createOrDelete();
            case 3, 4 -> elect(Election.ELECTION_PREFERRED, topic);
            case 5 -> elect(isAvailable(topic) ? Election.ELECTION_UNCLEAN : Election.ELECTION_PREFERRED, topic);
            case 6, 7 -> alter(topic);
            case 8 -> alterCluster();
            case 9 -> grow(topic);
            default -> askForEnd(topic);
        }
    }

    private void createOrDelete() {
        String doomed = "churn-" + random.nextInt(created + 1);
        if (promised.remove(doomed, true)) {
            var request = DeleteTopicRequest.newBuilder().setTopic(doomed).build();
            change(TopicServiceGrpc.getDeleteTopicMethod(), request, done -> promised.put(doomed, !done));
        } else {
            String name = newName();
            int replicas = Math.min(3, cluster.brokers().size());
            change(TopicServiceGrpc.getCreateTopicMethod(), creation(name, replicas), done -> promised.put(name, done));
        }
    }

    /** Such a topic has no records, and follows the cluster's settings. */
    private String newName() {
        String name = "churn-" + created++;
        cluster.allowUncleanElections(name);
        return name;
    }

    private static CreateTopicRequest creation(String name, int replicas) {
        return CreateTopicRequest.newBuilder()
                .setTopic(name)
                .setReplicationFactor(replicas)
                .build();
    }

    private void elect(Election kind, Topic topic) {
        var request = ElectLeadersRequest.newBuilder()
                .setElection(kind)
                .addTopics(TopicPartitions.newBuilder().setTopic(topic.name()));
        change(ClusterServiceGrpc.getElectLeadersMethod(), request.build(), done -> {});
    }

    private void alter(Topic topic) {
        var request = AlterTopicRequest.newBuilder().setTopic(topic.name());
        if (isAvailable(topic) && random.nextBoolean()) {
            request.putSet(Plan.UNCLEAN, Boolean.toString(random.nextBoolean()));
        } else if (!plan.synced() && random.nextBoolean()) {
            request.putSet(Plan.DURABILITY, random.nextBoolean() ? "synced" : "replicated");
        } else {
            request.putSet(
                    Plan.MIN_ISR,
                    plan.randomMinIsr(topic.partitions().get(0).replicas().size(), random));
        }
        change(TopicServiceGrpc.getAlterTopicMethod(), request.build(), done -> {});
    }

    /** The topics with records set this themselves, so it must not touch them. */
    private void alterCluster() {
        var request =
                AlterClusterSettingsRequest.newBuilder().putSet(Plan.UNCLEAN, Boolean.toString(random.nextBoolean()));
        change(ClusterServiceGrpc.getAlterClusterSettingsMethod(), request.build(), done -> {});
    }

    private void grow(Topic topic) {
        int count = topic.partitions().size() + 1;
        if (count <= Plan.PARTITIONS_MAX && random.nextInt(4) == 0) {
            var request = GrowTopicRequest.newBuilder().setTopic(topic.name()).setPartitionCount(count);
            change(TopicServiceGrpc.getGrowTopicMethod(), request.build(), done -> {
                if (done) {
                    promisedPartitions.merge(topic.name(), count, Math::max);
                }
            });
        }
    }

    private void askForEnd(Topic topic) {
        int index = random.nextInt(topic.partitions().size());
        Ledger.Account account = cluster.ledger().account(new PartitionId(topic.id(), index));
        client.when(
                new Offsets(client.requests).atEdge(List.of(new TopicPartition(topic.name(), index)), Edge.EDGE_END),
                ends -> ends.values().forEach(account::promised),
                failure -> {});
    }

    /** Tells whether the change was made, if the answer is certain. */
    private <Q, A> void change(MethodDescriptor<Q, A> method, Q request, Consumer<Boolean> onCertain) {
        client.when(client.requests.change(method, request), answer -> onCertain.accept(true), failure -> {
            if (failure instanceof MillraceException.TopicExists) {
                throw new AssertionError("one call to create a topic took effect twice", failure);
            } else if (!failure.isOutcomeUnknown()) {
                onCertain.accept(false);
            }
        });
    }

    private static boolean isAvailable(Topic topic) {
        return Plan.isAvailable(topic.name());
    }

    private Topic topic(String name) {
        return Objects.requireNonNull(cluster.image().topic(name));
    }
}
