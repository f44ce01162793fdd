package dev.millrace.coordinator.shard;

import static dev.millrace.coordinator.MemberRef.OUTSIDER;
import static dev.millrace.coordinator.shard.TestCoordinator.CHECK_MS;
import static dev.millrace.coordinator.shard.TestCoordinator.GROUP;
import static dev.millrace.coordinator.shard.TestCoordinator.RETENTION_MS;
import static dev.millrace.coordinator.shard.TestCoordinator.at;
import static dev.millrace.coordinator.shard.TestCoordinator.heartbeat;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.ClassicGroups;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.classic.ConsumerProtocol;
import dev.millrace.coordinator.stored.Callbacks;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Calls of every kind overlap each other, sweeps, changes of topics and failovers. */
@Tag("A42")
class RandomCallsTest {
    private static final int SEEDS = Integer.getInteger("seeds", 25);

    private final TestCoordinator node = new TestCoordinator();
    private final List<AtomicInteger> answerCounts = new ArrayList<>();
    private final Map<String, MemberRef> members = new HashMap<>();
    private Random random;

    static IntStream seeds() {
        return IntStream.rangeClosed(1, SEEDS);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void eachCallIsAnsweredOnceAFailoverChangesNothingAndInTheEndNothingIsLeft(int seed) {
        random = new Random(seed);
        for (int step = 0; step < 300; step++) {
            act();
            node.simulation.runFor(random.nextInt(30) == 0 ? CHECK_MS : random.nextInt(3));
        }
        node.simulation.runFor(100);
        List<String> offsets = node.offsets();
        List<String> listed = names();

        node.failOver();

        assertThat(node.offsets()).isEqualTo(offsets);
        assertThat(names()).isEqualTo(listed);
        node.simulation.runFor(RETENTION_MS + 10 * CHECK_MS);
        assertThat(answerCounts).allMatch(count -> count.get() == 1);
        assertThat(node.store).isEmpty();
    }

    private void act() {
        String id = "m" + random.nextInt(3);
        MemberRef member = members.getOrDefault(id, OUTSIDER);
        int partitions = node.topics.image().topic("orders").partitions().size();
        PartitionId partition = node.orders(random.nextInt(partitions));
        List<String> topics = List.of(random.nextBoolean() ? "orders" : "refunds");
        switch (random.nextInt(14)) {
            case 0 -> join(id, topics);
            case 1 -> joinClassic(id, topics);
            case 2, 3 ->
                node.groups.heartbeat(
                        heartbeat(GROUP, new MemberRef(id, null, Heartbeat.LEAVE), null, null), answer(left -> {}));
            case 4, 5 -> node.groups.leave(GROUP, List.of(member), answer(left -> {}));
            case 6 -> node.groups.commit(GROUP, member, Map.of(partition, at(random.nextInt(99))), answer(ok -> {}));
            case 7 -> node.groups.commit(GROUP, OUTSIDER, Map.of(partition, at(random.nextInt(99))), answer(ok -> {}));
            case 8 -> node.groups.deleteOffsets(GROUP, List.of(partition), answer(ok -> {}));
            case 9 -> node.groups.delete(GROUP, answer(ok -> {}));
            case 10 -> node.groups.fetchOffsets(GROUP, OUTSIDER, List.of(partition), answer(found -> {}));
            case 11 -> node.groups.list(answer(listed -> {}));
            case 12 -> changeTopic(partitions);
            default -> {
                node.end();
                node.open();
            }
        }
    }

    private void join(String id, List<String> topics) {
        var joiner = new MemberRef(id, null, Heartbeat.JOIN);
        node.groups.heartbeat(
                new Heartbeat(GROUP, joiner, "app", "host", null, 30_000, 30_000, topics, "", null, Set.of(), 0),
                answer(joined -> members.put(id, new MemberRef(id, null, joined.epoch()))));
    }

    private void joinClassic(String id, List<String> topics) {
        var protocols = List.of(new ClassicGroups.Protocol("range", ConsumerProtocol.writeSubscription(topics)));
        node.groups.join(
                new ClassicGroups.Join(
                        GROUP, "", null, "app", "host", 30_000, 30_000, "consumer", protocols, false, true),
                answer(outcome -> {
                    var joined = (ClassicGroups.JoinOutcome.Joined) outcome;
                    var member = new MemberRef(joined.memberId(), null, joined.generation());
                    members.put(id, member);
                    node.groups.sync(new ClassicGroups.Sync(GROUP, member, null, null, Map.of()), answer(ok -> {}));
                }));
    }

    private void changeTopic(int partitions) {
        if (random.nextBoolean()) {
            node.topics.grow("orders", partitions + 1);
        } else {
            node.topics.delete("orders");
            node.topics.create("orders", 2);
        }
    }

    private List<String> names() {
        return node.list().stream().map(GroupListing::name).toList();
    }

    private <T> Consumer<Result<T>> answer(Consumer<T> onValue) {
        var count = new AtomicInteger();
        answerCounts.add(count);
        return Callbacks.split(failure -> {}, onValue).andThen(result -> count.incrementAndGet());
    }
}
