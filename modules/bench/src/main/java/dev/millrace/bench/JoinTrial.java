package dev.millrace.bench;

import dev.millrace.client.GroupConsumer;
import dev.millrace.client.Millrace;
import dev.millrace.client.StoredRecord;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Two members read steady traffic, while a third joins and leaves again and again. */
final class JoinTrial {
    private static final int PARTITIONS = 12;
    private static final int RESIDENTS = 2;
    private static final int NEWCOMER = RESIDENTS;
    private static final int RECORD_BYTES = 100;
    /** A record every 5 ms in each partition, so that a pause shows. */
    private static final int RECORDS_PER_SECOND = 200 * PARTITIONS;
    /** For each join to come, this long is spent with none, once to warm up and once to compare. */
    private static final Duration CALM_PER_JOIN = Duration.ofMillis(30);

    private static final Duration CALM_MAX = Duration.ofSeconds(10);

    private final TestStand stand;
    private final Load load;
    private final Deliveries deliveries = new Deliveries(PARTITIONS);
    private final Latencies firstRecords = new Latencies();

    JoinTrial(TestStand stand) {
        this.stand = stand;
        this.load = new Load(stand, PARTITIONS, RECORD_BYTES, RECORDS_PER_SECOND);
    }

    GroupBench.Joins run(int joins) {
        stand.say("Timing " + joins + " joins of group " + stand.group());
        List<Runnable> residents =
                IntStream.range(0, RESIDENTS).mapToObj(this::startResident).toList();
        awaitResidents();
        long calmNanos = Math.min(joins * CALM_PER_JOIN.toNanos(), CALM_MAX.toNanos());
        stand.waitUntil(System.nanoTime() + calmNanos);
        deliveries.stayingGaps.takeInterval(false);
        deliveries.movingGaps.takeInterval(false);
        stand.waitUntil(System.nanoTime() + calmNanos);
        Percentiles calm = deliveries.stayingGaps.takeInterval(false);

        for (int join = 0; join < joins; join++) {
            joinAndLeave();
            awaitResidents();
            stand.sayNowAndThen(() -> firstRecords.count() + " of " + joins + " joins");
        }
        Percentiles staying = deliveries.stayingGaps.takeInterval(true);
        Percentiles moving = deliveries.movingGaps.takeInterval(true);

        load.finish();
        stand.await("the last records", () -> deliveries.records() >= load.recordsAcknowledged());
        residents.forEach(Runnable::run);
        return new GroupBench.Joins(firstRecords.takeInterval(true), calm, staying, moving, deliveries.records());
    }

    private Runnable startResident(int member) {
        Millrace client = stand.connect();
        return stand.spawn("bench-member-" + member, end -> readUntil(end, member, client));
    }

    private void readUntil(CompletableFuture<Void> end, int member, Millrace client) {
        try (GroupConsumer consumer = client.groupConsumer(stand.group(), load.topic())) {
            while (!end.isDone()) {
                poll(member, consumer);
            }
        }
    }

    private void awaitResidents() {
        stand.await(
                "the members to share the partitions",
                () -> IntStream.range(0, RESIDENTS)
                        .allMatch(member -> deliveries.partitionsReadBy(member) == PARTITIONS / RESIDENTS));
    }

    /** The client is new, so the time includes finding the topic's leaders and connecting to them. */
    private void joinAndLeave() {
        try (Millrace client = stand.connectBriefly()) {
            long startNanos = System.nanoTime();
            try (GroupConsumer consumer = client.groupConsumer(stand.group(), load.topic())) {
                stand.await("a new member's first record", () -> poll(NEWCOMER, consumer));
                firstRecords.record(System.nanoTime() - startNanos);
                stand.await("a new member's full share", () -> {
                    poll(NEWCOMER, consumer);
                    return deliveries.partitionsReadBy(NEWCOMER) == PARTITIONS / (RESIDENTS + 1);
                });
            }
        }
    }

    private boolean poll(int member, GroupConsumer consumer) {
        List<StoredRecord> records = consumer.poll(Bench.END_CHECK);
        deliveries.onPolled(member, records, System.nanoTime());
        records.forEach(consumer::markProcessed); // or closing would not commit them
        return !records.isEmpty();
    }
}
