package dev.millrace.chaos.sim;

import dev.millrace.chaos.history.Keying;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.v1.AlterTopicRequest;
import dev.millrace.proto.v1.TopicServiceGrpc;
import dev.millrace.runtime.Timer;
import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;

/**
 * What a keyed topic has besides the SDK's producer and consumer: a raw producer, a raw reader that often starts over, and
 * an operator who changes its settings and deletes its records.
 */
final class KeyedLoad {
    /** Each of its two producers writes this much less often than others. */
    static final int SLOWER = 2;

    private static final int STEPS_BETWEEN_PASSES = 60;
    private static final long BEYOND_ANY_END = 1_000_000;

    private final SimulatedCluster cluster;
    private final SdkClient client;
    private final RandomGenerator random;
    private final String topic;
    private final Lifetime lifetime;
    private final Ledger.Account account;
    private final Producer producer;
    private final Reader reader;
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
        if (random.nextInt(3) == 0) {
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

    private void deleteRecords() {}
}
