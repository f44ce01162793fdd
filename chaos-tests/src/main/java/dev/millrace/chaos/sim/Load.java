package dev.millrace.chaos.sim;

import dev.millrace.broker.AppendOutcome;
import dev.millrace.metadata.NewTopic;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.sim.Machine;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;

/** A run's clients: the SDK's, on machines of their own, and raw ones that call into nodes as the SDK never would. */
final class Load {
    private static final long LONE_WRITE_TIMEOUT_MS = 2_000;

    /** Calls that clients have given up on may be under way for this long. */
    private static final long LAST_CALLS_MS = 3_000;

    /** The SDK's clients of one topic. */
    private record Pipeline(SdkProducer producer, SdkConsumer consumer) {}

    private final SimulatedCluster cluster;
    private final Plan plan;
    private final RandomGenerator random;
    private final List<PartitionId> partitions = new ArrayList<>();
    private final Map<UUID, Pipeline> pipelines = new LinkedHashMap<>();
    private final List<Machine> machines = new ArrayList<>();
    private final List<Producer> producers = new ArrayList<>();
    private final List<KeyedLoad> keyed = new ArrayList<>();
    private final GroupTopics groupTopics;
    private final List<SimulatedGroup> groups = new ArrayList<>();
    private final Reader reader;
    private final Operator operator;

    Load(SimulatedCluster cluster, Plan plan) {
        this.cluster = cluster;
        this.plan = plan;
        this.random = cluster.simulation().random();
        cluster.allowUncleanElections(Plan.AVAILABLE_TOPIC);
        cluster.allowUncleanElections(Plan.AVAILABLE_KEYED_TOPIC);
        plan.topics().forEach(topic -> partitions.addAll(cluster.createTopic(topic)));
        if (random.nextInt(3) == 0) {
            cluster.alterTopic(TopicNames.OFFSETS, Cleanup.randomForOffsets(random));
        }
        SdkClient operating = newClient("operator");
        SdkClient writing = newClient("producer");
        SdkClient reading = newClient("consumer");
        for (NewTopic planned : plan.topics()) {
            Topic topic = Objects.requireNonNull(cluster.image().topic(planned.name()));
            long periodMs = plan.writePeriodMs();
            if (Plan.isKeyed(topic.name())) {
                keyed.add(new KeyedLoad(cluster, operating, topic, plan));
                periodMs *= KeyedLoad.SLOWER;
            }
            var producer = new SdkProducer(writing, cluster.ledger(), topic, periodMs);
            pipelines.put(topic.id(), new Pipeline(producer, new SdkConsumer(reading, cluster.ledger(), topic)));
        }
        this.operator = new Operator(operating, cluster, plan);
        addProducer();
        this.reader = new Reader(cluster, anyPartition());
        this.groupTopics = new GroupTopics(cluster, plan);
        for (String name : random.nextInt(5) > 0 ? List.of("billing") : List.of("billing", "audit")) {
            groups.add(new SimulatedGroup(cluster, groupTopics, name));
        }
        groups.forEach(group -> machines.addAll(group.machines()));
    }

    private SdkClient newClient(String name) {
        var client = new SdkClient(cluster, name);
        machines.add(client.machine);
        return client;
    }

    List<Machine> machines() {
        return machines;
    }

    /** Those that the topics were created with. */
    List<PartitionId> partitions() {
        return partitions;
    }

    Operator operator() {
        return operator;
    }

    /** Nobody changes a setting or deletes records any more. */
    void stopAdministering() {
        operator.stop();
        keyed.forEach(KeyedLoad::stopAdministering);
    }

    /** What the raw clients do besides their steady work. */
    void step() {
        groupTopics.step();
        groups.forEach(SimulatedGroup::step);
        keyed.forEach(KeyedLoad::step);
        int dice = random.nextInt(1000);
        if (dice == 0) {
            addProducer();
        } else if (dice < 5) {
            reader.rewind();
        } else if (dice < 150) {
            cluster.anyBroker().ifPresent(this::writeOnce);
        }
    }

    /** Waits until the SDK has written a new record to each partition, and then read it, for as long as that is due. */
    void awaitProgress(
            List<PartitionId> wanted, Predicate<PartitionId> isDue, BiConsumer<String, BooleanSupplier> await) {
        int firstNewValue = cluster.history().sentCount();
        pipelines.values().forEach(pipeline -> pipeline.consumer.stopSeeking());
        for (PartitionId partition : wanted) {
            SdkProducer producer = pipeline(partition).producer;
            await.accept(
                    "a write to " + partition,
                    () -> !isDue.test(partition) || producer.hasWrittenSince(partition, firstNewValue));
        }
        for (PartitionId partition : wanted) {
            SdkConsumer consumer = pipeline(partition).consumer;
            await.accept(
                    "a new read from " + partition,
                    () -> !isDue.test(partition) || consumer.hasReadSince(partition, firstNewValue));
        }
    }

    /** Waits until each group has committed new records, if its coordinator and all that it reads are due to be served. Answers whether any had to. */
    boolean awaitCommits(Predicate<PartitionId> isDue, BiConsumer<String, BooleanSupplier> await) {
        boolean anyWasDue = false;
        for (SimulatedGroup group : groups) {
            BooleanSupplier allAreDue = () -> isDue.test(group.home())
                    && groupTopics.partitions().stream().allMatch(isDue);
            List<PartitionId> written = partitions.stream()
                    .filter(partition -> partition.topicId().equals(groupTopics.lastingId))
                    .toList();
            group.awaitCommits(written, allAreDue, await);
            anyWasDue |= allAreDue.getAsBoolean();
        }
        return anyWasDue;
    }

    /** In a healed cluster: waits for the outcome of every write and for the groups to settle, and switches the clients off. */
    void finish() {
        for (Pipeline pipeline : pipelines.values()) {
            pipeline.producer.stop();
        }
        producers.forEach(Producer::stop);
        keyed.forEach(KeyedLoad::finish);
        producers.forEach(Producer::finish);
        cluster.await(
                "the SDK's last answers", () -> pipelines.values().stream().allMatch(each -> each.producer.isIdle()));
        reader.stop();
        groups.forEach(SimulatedGroup::finish);
        cluster.simulation().runFor(SimulatedGroup.LEAVING_MS_MAX);
        machines.stream().filter(Machine::isUp).forEach(Machine::kill);
        cluster.simulation().runFor(LAST_CALLS_MS);
    }

    private Pipeline pipeline(PartitionId partition) {
        return Objects.requireNonNull(pipelines.get(partition.topicId()));
    }

    private void addProducer() {
        var route = random.nextBoolean() ? Producer.Route.DIRECT : Producer.Route.FORWARDED;
        producers.add(new Producer(cluster, anyPartition(), route, plan.writePeriodMs()));
    }

    private void writeOnce(SimulatedNode node) {
        Connection via = random.nextBoolean() ? Connection.direct(node) : Connection.routed(node);
        via.append(cluster.newWrite(anyPartition(), 1, 50), LONE_WRITE_TIMEOUT_MS, outcome -> {
            if (outcome instanceof AppendOutcome.Refused refused
                    && refused.failure().code() == ErrorCode.DISK_FULL) {
                cluster.tally().add(RarePath.DISK_FULL_REFUSAL, 1);
            }
        });
    }

    /** A keyed topic has raw clients of its own. */
    private PartitionId anyPartition() {
        return partitions.get(random.nextInt(partitions.size() - keyed.size()));
    }
}
