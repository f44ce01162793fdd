package dev.millrace.bench;

import dev.millrace.client.GroupConsumer;
import dev.millrace.client.Millrace;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Producer;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.TopicPartition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Many members join at once. One thread polls them all in turn, so that what it sees of their shares is of one moment. */
final class SettlingTrial {
    /** Each member has a few streams, and a node allows a connection only so many. */
    private static final int MEMBERS_PER_CLIENT = 100;
    /** Between rounds of polls, so that they leave the processor to the members' I/O. */
    private static final Duration REST = Duration.ofMillis(10);

    private final TestStand stand;
    private final int partitions;
    private final String topic;
    private final List<Millrace> clients = new ArrayList<>();
    private final List<GroupConsumer> members = new ArrayList<>();
    private final BitSet read = new BitSet();
    private int drops;

    SettlingTrial(TestStand stand, int partitions) {
        this.stand = stand;
        this.partitions = partitions;
        stand.say("Creating a topic of " + partitions + " partitions");
        this.topic = stand.createTopic(partitions);
    }

    GroupBench.Settling run(int memberCount) {
        // Every partition has a leader that answers, so the time is the group's alone.
        stand.admin()
                .endOffsets(IntStream.range(0, partitions)
                        .mapToObj(index -> new TopicPartition(topic, index))
                        .toList())
                .await();
        while (clients.size() * MEMBERS_PER_CLIENT <= memberCount) {
            clients.add(stand.connect());
        }
        stand.say("Starting " + memberCount + " members of group " + stand.group());
        long allMs = millisOf(() -> joinAndSettle(memberCount));
        long oneMoreMs = millisOf(() -> joinAndSettle(1));
        writeAndReadEachPartition();
        stand.say("Closing the members");
        return new GroupBench.Settling(allMs, oneMoreMs, millisOf(this::leave), drops);
    }

    private void joinAndSettle(int count) {
        for (int i = 0; i < count; i++) {
            members.add(clients.get(members.size() % clients.size())
                    .groupConsumerBuilder(stand.group())
                    .topics(topic)
                    .onLost((member, lost) -> drops++)
                    .build());
        }
        stand.await("the group to settle", () -> {
            pollAll();
            return isSettled();
        });
    }

    /** A member that has been dropped lists its partitions until it finds out, so two claims are not yet a failure. */
    private boolean isSettled() {
        BitSet owned = new BitSet();
        int claims = 0;
        int satisfied = 0;
        for (GroupConsumer member : members) {
            List<TopicPartition> share = member.assignment();
            share.forEach(partition -> owned.set(partition.index()));
            claims += share.size();
            int surplus = share.size() - partitions / members.size();
            satisfied += surplus == 0 || surplus == 1 ? 1 : 0;
        }
        String state = satisfied + " of " + members.size() + " members have their share; " + owned.cardinality()
                + " of " + partitions + " partitions are owned";
        stand.sayNowAndThen(() -> state);
        return satisfied == members.size() && owned.cardinality() == partitions && claims == partitions;
    }

    @SuppressWarnings("NullAway") // On JDK 17 it cannot see, in a class file, that an array parameter is nullable.
    private void writeAndReadEachPartition() {
        stand.say("Writing a record to each partition");
        Producer producer = stand.connect().producer();
        CompletableFuture<Void> written = CompletableFuture.allOf(IntStream.range(0, partitions)
                .mapToObj(index ->
                        producer.send(NewRecord.of(topic, null, new byte[1]).withPartition(index)))
                .toArray(CompletableFuture<?>[]::new));
        stand.await("a record from each partition", () -> {
            pollAll();
            stand.sayNowAndThen(() -> read.cardinality() + " of " + partitions + " records read");
            return read.cardinality() == partitions || written.isCompletedExceptionally();
        });
        written.join();
    }

    private void pollAll() {
        stand.waitUntil(System.nanoTime() + REST.toNanos());
        for (GroupConsumer member : members) {
            for (StoredRecord record : member.poll(Duration.ZERO)) {
                if (read.get(record.partition().index()) && drops == 0) {
                    throw new BenchFailure(record.partition() + " was read twice, though no member was dropped");
                }
                read.set(record.partition().index());
                if (!member.assignment().contains(record.partition())) {
                    throw new BenchFailure(record.partition() + " was read by a member that does not own it");
                }
            }
        }
    }

    /** Each client closes its members in turn, beside the other clients. */
    private void leave() {
        clients.stream()
                .map(client -> stand.spawn("bench-leaver", end -> client.close()))
                .toList()
                .forEach(Runnable::run);
    }

    private static long millisOf(Runnable task) {
        long startNanos = System.nanoTime();
        task.run();
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos);
    }
}
