package dev.millrace.chaos.sim;

import static dev.millrace.chaos.sim.Safety.broken;

import dev.millrace.broker.Logs;
import dev.millrace.chaos.history.Keying;
import dev.millrace.chaos.history.Retention;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.cluster.Deletions;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.v1.AlterTopicRequest;
import dev.millrace.proto.v1.TopicServiceGrpc;
import dev.millrace.runtime.Timer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/**
 * What a keyed topic has besides the SDK's producer and consumer: a raw producer, a raw reader that often starts over, and
 * an operator who changes its settings and deletes its records.
 */
final class KeyedLoad {
    /** Each of its two producers writes this much less often than others. */
    static final int SLOWER = 3;

    private static final int STEPS_BETWEEN_PASSES = 60;
    private static final long TIMEOUT_MS = 2_000;
    private static final long BEYOND_ANY_END = 1_000_000;

    private final SimulatedCluster cluster;
    private final SdkClient client;
    private final RandomGenerator random;
    private final String topic;
    private final Lifetime lifetime;
    private final Ledger.Account account;
    private final Producer producer;
    private final Reader reader;
    private final boolean takesDeletions;
    private final List<Timer> chores = new ArrayList<>();

    KeyedLoad(SimulatedCluster cluster, SdkClient client, Topic topic, Plan plan) {
        this.cluster = cluster;
        this.client = client;
        this.random = cluster.simulation().random();
        this.topic = topic.name();
        this.lifetime = cluster.ledger().keyBy(topic.id(), new Keying(2 << random.nextInt(5), 8 << random.nextInt(3)));
        lifetime.allow(plan.cleanup());
        var partition = new PartitionId(topic.id(), 0);
        this.account = cluster.ledger().account(partition);
        var route = random.nextBoolean() ? Producer.Route.DIRECT : Producer.Route.FORWARDED;
        this.producer = new Producer(cluster, partition, route, SLOWER * plan.writePeriodMs());
        this.reader = new Reader(cluster, partition);

        // Each widens what may go, so many runs do without.
        boolean alters = random.nextInt(3) == 0;
        this.takesDeletions = alters || plan.cleanup().deletes();
        if (alters) {
            chores.add(client.machine.loop().repeat(1_000L << random.nextInt(3), this::alter));
        }
        if (random.nextInt(plan.cleanup().deletes() ? 2 : 6) == 0) {
            chores.add(client.machine.loop().repeat(100L << random.nextInt(5), this::deleteRecords));
        }
    }

    void step() {
        if (random.nextInt(STEPS_BETWEEN_PASSES) == 0) {
            reader.startOver();
        }
    }

    void stopAdministering() {
        chores.forEach(Timer::cancel);
    }

    void finish() {
        producer.finish();
        reader.stop();
    }

    private void alter() {
        Cleanup cleanup = Cleanup.random(random);
        lifetime.allow(cleanup);
        var request = AlterTopicRequest.newBuilder().setTopic(topic).putAllSet(cleanup.settings());
        client.when(
                client.requests.change(TopicServiceGrpc.getAlterTopicMethod(), request.build()),
                answer -> cluster.tally().add(RarePath.CLEANUP_ALTERED, 1),
                failure -> {});
    }

    /** Mostly in the last quarter of the log, and through the SDK or straight at a node. */
    private void deleteRecords() {
        long end = account.promisedEnd();
        long offset = random.nextInt(10) == 0 ? BEYOND_ANY_END : end - random.nextLong(end / 4 + 1);
        if (random.nextBoolean()) {
            Consumer<Long> onDone = begin(offset);
            client.when(
                    Deletions.before(Map.of(new TopicPartition(topic, 0), offset), client.requests),
                    starts -> starts.values().forEach(onDone),
                    failure -> {});
        } else {
            cluster.anyBroker()
                    .filter(SimulatedNode::hasJoined)
                    .ifPresent(node -> node.machine().loop().execute(() -> deleteThrough(node, offset)));
        }
    }

    private void deleteThrough(SimulatedNode node, long offset) {
        boolean leads = cluster.leads(node, account.id);
        boolean toTheEnd = leads && random.nextInt(4) == 0;
        Consumer<Long> onDone = begin(toTheEnd ? node.log(account.id).highWatermark() : offset);
        Logs logs = (leads ? Connection.direct(node) : Connection.routed(node)).logs();
        logs.deleteBefore(account.id, Logs.ANY_LEADER_EPOCH, toTheEnd ? Logs.LATEST : offset, TIMEOUT_MS, answer -> {
            if (answer.isOk()) {
                onDone.accept(answer.value());
            }
        });
    }

    /** Allows what a call may delete, and returns what takes the start that it is answered with. */
    private Consumer<Long> begin(long offset) {
        Retention retention = account.partition.retention();
        boolean mayWork = takesDeletions && offset != BEYOND_ANY_END;
        if (mayWork) {
            retention.allowBelow(offset);
        }
        return start -> {
            if (!mayWork) {
                throw broken("a call to delete %s below offset %s was not refused", account.id, offset);
            }
            cluster.tally().add(RarePath.RECORDS_DELETED, 1);
            retention.told("the operator", start, offset);
        };
    }
}
