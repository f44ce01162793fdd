package dev.millrace.chaos.sim;

import static dev.millrace.chaos.sim.Safety.broken;

import dev.millrace.broker.Logs;
import dev.millrace.chaos.history.Keying;
import dev.millrace.chaos.history.Retention;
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
            chores.add(client.machine.loop().repeat(100L << random.nextInt(5), this::askToDelete));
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

    private void askToDelete() {
        cluster.anyBroker().filter(SimulatedNode::hasJoined).ifPresent(node -> {
            boolean leads = cluster.leads(node, account.id);
            Connection via = leads ? Connection.direct(node) : Connection.routed(node);
            long offset = switch (random.nextInt(10)) {
                case 0 -> BEYOND_ANY_END;
                case 1 -> leads ? Logs.LATEST : account.promisedEnd();
                default -> account.promisedEnd() - random.nextLong(account.promisedEnd() / 4 + 1);
            };
            via.loop().execute(() -> delete(via, offset));
        });
    }

    private void delete(Connection via, long offset) {
        Retention retention = account.partition.retention();
        boolean mayWork = takesDeletions && offset != BEYOND_ANY_END;
        if (mayWork) {
            retention.allowBelow(offset == Logs.LATEST ? via.node().log(account.id).end() : offset);
        }
        via.logs().deleteBefore(account.id, Logs.ANY_LEADER_EPOCH, offset, TIMEOUT_MS, answer -> {
            if (answer.isOk() && (!mayWork || answer.value() < offset)) {
                throw broken("a call to delete %s below %s was answered with %s", account.id, offset, answer.value());
            } else if (answer.isOk()) {
                cluster.tally().add(RarePath.RECORDS_DELETED, 1);
                retention.told("the operator", answer.value(), offset);
            }
        });
    }
}
