package dev.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.LostLogs;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.records.Codec;
import dev.millrace.runtime.sim.InjectedError;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/**
 * One seed's random use of a store, beside a model. After a crash the store, all its logs together, must be as the
 * model was at some moment that is no earlier than the last one reported synced. Only a log that
 * recovery reports as lost may be further back. Where batches bypass the journal, each log has a moment of its own.
 */
final class ModelRun {
    private static final int LOGS = 3;
    private static final int STEPS = 300;

    /** How often each thing that the test is for really happened. */
    private final Map<String, Integer> seen;

    private final SimulatedStore node;
    private final RandomGenerator random;
    private final List<List<ModelLog>> history = new ArrayList<>();
    private final int[] cuts = new int[LOGS];
    private final Set<PartitionId> doomed = new LinkedHashSet<>();
    private final boolean bypassing;
    private boolean wasFull;
    private int syncedMoment;
    private int leaderEpoch;
    private int outstanding;
    private long clockMs;

    ModelRun(long seed, Map<String, Integer> seen) {
        this.seen = seen;
        this.node = new SimulatedStore(seed, SimulatedStore.TINY);
        this.random = node.sim.random();
        this.bypassing = seed % 2 == 1;
        node.machine.allowStopOn(InjectedError.class);
        history.add(Collections.nCopies(LOGS, ModelLog.EMPTY));
    }

    void run() throws IOException {
        recover();
        for (int step = 0; step < STEPS; step++) {
            if (node.machine.run(this::act) && random.nextInt(3) == 0) {
                letTimePass();
            }
            if (isOver()) {
                recover();
            }
        }
        node.machine.setDiskCapacity(Long.MAX_VALUE);
        node.sim.tryRunUntil(() -> outstanding == 0 || isOver(), 2_000);
        assertThat(outstanding == 0 || isOver()).as("every callback runs").isTrue();
        node.machine.cutPower();
        recover();
        assertNoStrayFiles();
    }

    /** Whether this run of the store can make nothing durable any more. */
    private boolean isOver() {
        return !node.machine.isUp() || node.store.health() == DiskHealth.OFFLINE;
    }

    private void act() {
        int index = random.nextInt(LOGS);
        Log log = node.log(SimulatedStore.partition(index));
        int choice = random.nextInt(100);
        if (choice < 55) {
            append(index, log);
        } else if (choice < 60) {
            truncate(index, log);
        } else if (choice < 61) {
            node.store.delete(SimulatedStore.partition(index));
            doomed.add(SimulatedStore.partition(index));
            cuts[index]++;
            advance(index, ModelLog.EMPTY);
        } else if (choice < 72) {
            awaitSync();
        } else if (choice < 84) {
            read(index, log);
        } else if (choice < 92) {
            findByTime(index, log);
        } else if (choice < 97) {
            log.rememberHighWatermark(random.nextLong(log.end() + 1));
            assertAnswersLike(model(index), log);
        } else {
            armCrash(30);
        }
    }

    private void letTimePass() {
        switch (random.nextInt(60)) {
            case 0 -> node.machine.kill();
            case 1 -> node.machine.cutPower();
            case 2 -> close();
            case 3, 4 -> node.sim.runFor(random.nextInt(2_500));
            case 5 -> fillOrFreeDisk();
            default -> {
                int[] events = {random.nextInt(12)};
                node.sim.tryRunUntil(() -> events[0]-- == 0, 2);
            }
        }
    }

    private void append(int index, Log log) {
        int size = random.nextInt(100);
        int valueBytes = random.nextInt(size < 60 ? 100 : size < 95 ? 1_500 : size < 99 ? 8_000 : 120_000);
        clockMs += 10;
        long[] timestamps =
                random.longs(random.nextInt(1, 5), clockMs - 100, clockMs + 100).toArray();
        Batch batch =
                TestBatches.batch(random.nextLong(), valueBytes, size % 8 == 0 ? Codec.LZ4 : Codec.NONE, timestamps);
        long producerId = random.nextInt(3);
        batch.stamp(producerId, (short) 0, model(index).nextSequenceOf(producerId));
        if (log.checkSequence(batch) instanceof SequenceCheck.Refused refused) {
            // More was cut than the log remembers. The batch is appended all the same, as on a follower.
            assertThat(refused.failure().message()).contains("were lost");
            assertThat(cuts[index]).isPositive();
        } else {
            assertThat(log.checkSequence(batch)).isEqualTo(SequenceCheck.NEXT);
        }
        leaderEpoch += random.nextInt(10) == 0 ? 1 : 0;
        TestBatches.append(log, leaderEpoch, batch);
        assertThat(log.checkSequence(batch)).isEqualTo(new SequenceCheck.Duplicate(batch.baseOffset(), log.end(), -1));
        advance(index, model(index).plus(batch));
        count("append without room", !node.store.hasRoom());
    }

    private void truncate(int index, Log log) {
        long end = Math.max(0, log.end() - random.nextInt(random.nextBoolean() ? 8 : 60));
        count("truncation below the cache", !log.isCached(end));
        cuts[index] += end < log.end() ? 1 : 0;
        advance(index, model(index).truncatedTo(end));
        log.truncate(end);
        assertAnswersLike(model(index), log);
    }

    private void awaitSync() {
        int moment = history.size() - 1;
        outstanding++;
        node.store.afterSync(() -> {
            assertThat(moment).as("sync tasks run in order").isGreaterThanOrEqualTo(syncedMoment);
            syncedMoment = moment;
            outstanding--;
        });
    }

    private void read(int index, Log log) {
        long offset = random.nextLong(log.end() + 1);
        long end = random.nextLong(offset, log.end() + 1);
        int maxBytes = random.nextInt(20_000);
        List<ByteString> all = model(index).contents(offset, end);
        boolean cached = log.isCached(offset);
        if (cached) {
            assertThat(log.cachedBytes(offset, end)).isEqualTo(sizeOf(all));
        }
        count("stored read", !cached);
        var got = new ArrayList<ByteString>();
        TestBatches.read(log, offset, end, maxBytes, got, unlessCut(index, next -> {
            assertThat(got).isEqualTo(all.subList(0, Math.max(got.size(), Math.min(1, all.size()))));
            assertThat(got.size() <= 1 || sizeOf(got) <= maxBytes).isTrue();
            if (cached && got.size() < all.size()) {
                assertThat(sizeOf(all.subList(0, got.size() + 1))).isGreaterThan(maxBytes);
            }
            assertThat(next).isEqualTo(got.isEmpty() ? offset : endOf(got.get(got.size() - 1)));
        }));
    }

    private void findByTime(int index, Log log) {
        ModelLog model = model(index);
        long end = random.nextBoolean() ? log.end() : random.nextLong(log.end() + 1);
        long timeMs = random.nextLong(-100, clockMs + 200);
        log.findByTime(
                timeMs, end, unlessCut(index, found -> assertThat(found).isEqualTo(model.firstAtOrAfter(timeMs, end))));
        log.findLatestTime(end, unlessCut(index, found -> assertThat(found).isEqualTo(model.latest(end))));
    }

    private <T> Consumer<Result<T>> unlessCut(int index, Consumer<T> check) {
        int cutsBefore = cuts[index];
        outstanding++;
        return result -> {
            outstanding--;
            count("read overtaken by a cut", cuts[index] != cutsBefore);
            if (cuts[index] == cutsBefore) {
                check.accept(result.value());
            } else {
                assertThat(result.isOk()).isFalse();
            }
        };
    }

    private void close() {
        int moment = history.size() - 1;
        node.store.close(true, () -> {
            if (!wasFull && !isOver()) {
                syncedMoment = moment;
            }
            node.machine.cutPower();
        });
        node.sim.runUntil(() -> !node.machine.isUp(), 2_000);
    }

    private void armCrash(int withinOperations) {
        int operation = 1 + random.nextInt(withinOperations);
        int kind = random.nextInt(7);
        if (kind == 0) {
            node.machine.failNextSync();
        } else if (kind < 3) {
            node.machine.killAtFileOperation(operation);
        } else {
            node.machine.cutPowerAtFileOperation(operation);
        }
    }

    private void recover() throws IOException {
        count("failed sync", node.store != null && node.store.health() == DiskHealth.OFFLINE);
        boolean isJournalDamaged = new ModelDamage(node.machine, random).maybeFlip();
        open();
        LostLogs lost = node.folder.lostLogs();
        assertThat(isJournalDamaged || lost.equals(LostLogs.NONE))
                .as("no loss without cause")
                .isTrue();
        count("some logs lost", !lost.ids().isEmpty());
        count("all logs lost", lost.all());
        count(
                "file healed",
                node.meters.counter("millrace.storage.recovery.healed").count() > 0);
        count("clean stop", node.store.wasStoppedCleanly());
        node.folder.forgetLostLogs();

        List<ModelLog> recovered = recoveredLogs(lost);
        history.clear();
        history.add(recovered);
        syncedMoment = 0;
        outstanding = 0;
        wasFull = false;
        doomed.clear();
        for (int index = 0; index < LOGS; index++) {
            assertAnswersLike(model(index), node.log(SimulatedStore.partition(index)));
        }
    }

    private void open() {
        do {
            node.machine.restart();
            // A larger journal is something that a full disk has no room for.
            int journalBytes = wasFull ? node.settings.journalBytes() : 64 << 10 << random.nextInt(3);
            node.settings = new StoreSettings(journalBytes, 32 << 10 << random.nextInt(3), 16 << 10, 1_000, 0);
            if (bypassing) {
                node.settings = node.settings.withBypassBytes(200 << random.nextInt(6));
            }
            if (random.nextInt(3) == 0) {
                armCrash(50);
            }
            count("crash in recovery", !node.machine.run(node::open));
        } while (!node.machine.isUp());
        node.machine.killAtFileOperation(0); // Disarms.
        node.machine.spareNextSync();
        count("start on a full disk", node.store.health() == DiskHealth.FULL);
        if (wasFull) {
            freeDiskAndSettle();
        }
    }

    /** Without room, a deleted log's files may go before its deletion is durable. A broker deletes it again. */
    private void freeDiskAndSettle() {
        node.machine.setDiskCapacity(Long.MAX_VALUE);
        doomed.forEach(node.store::delete);
        node.sim.runFor(2_000);
        assertThat(node.store.health()).isEqualTo(DiskHealth.HEALTHY);
    }

    private void fillOrFreeDisk() {
        boolean fill = random.nextBoolean();
        wasFull |= fill;
        node.machine.setDiskCapacity(
                fill ? node.machine.diskUsedBytes() + random.nextInt(-300_000, 30_000) : Long.MAX_VALUE);
    }

    /** The model of what the store holds. A lost log may be at any moment; the others are all at one. */
    private List<ModelLog> recoveredLogs(LostLogs lost) {
        var recovered = new ArrayList<ModelLog>();
        var moments = new TreeSet<Integer>();
        IntStream.range(syncedMoment, history.size()).forEach(moments::add);
        for (int index = 0; index < LOGS; index++) {
            PartitionId id = SimulatedStore.partition(index);
            if (wasFull && doomed.contains(id)) {
                recovered.add(ModelLog.EMPTY);
                continue;
            }
            List<Integer> matching = momentsWith(index, node.contents(id));
            assertThat(matching)
                    .as("the moments at which log %d was as it is", index)
                    .isNotEmpty();
            recovered.add(history.get(matching.get(0)).get(index));
            if (!lost.all() && !lost.ids().contains(id)) {
                assertThat(matching.get(matching.size() - 1)).isGreaterThanOrEqualTo(syncedMoment);
                if (!bypassing) {
                    moments.retainAll(matching);
                }
            }
        }
        assertThat(moments).as("the moment that was recovered").isNotEmpty();
        count("unsynced changes lost", moments.last() < history.size() - 1);
        return recovered;
    }

    private List<Integer> momentsWith(int index, List<ByteString> contents) {
        return IntStream.range(0, history.size())
                .filter(moment -> history.get(moment).get(index).holds(contents))
                .boxed()
                .toList();
    }

    private void assertAnswersLike(ModelLog model, Log log) {
        assertThat(log.end()).isEqualTo(model.end());
        assertThat(log.highWatermark()).isBetween(0L, log.end());
        int asked = random.nextInt(leaderEpoch + 2);
        assertThat(log.endOfLeaderEpoch(asked)).isEqualTo(model.endOfLeaderEpoch(asked));
        assertThat(log.lastLeaderEpoch())
                .isEqualTo(model.endOfLeaderEpoch(Integer.MAX_VALUE).leaderEpoch());
    }

    private void assertNoStrayFiles() throws IOException {
        for (int index = 0; index < LOGS; index++) {
            Path folder = node.folderOf(SimulatedStore.partition(index));
            assertThat(node.machine.disk().exists(folder))
                    .isEqualTo(model(index).end() > 0);
        }
        assertThat(node.machine.disk().list(SimulatedStore.HOME))
                .filteredOn(name -> name.matches("manifest-\\d+"))
                .hasSizeLessThan(2);
    }

    private ModelLog model(int index) {
        return history.get(history.size() - 1).get(index);
    }

    private void advance(int index, ModelLog log) {
        var logs = new ArrayList<>(history.get(history.size() - 1));
        logs.set(index, log);
        history.add(logs);
    }

    private void count(String event, boolean happened) {
        seen.merge(event, happened ? 1 : 0, Integer::sum);
    }

    private static long sizeOf(List<ByteString> batches) {
        return batches.stream().mapToLong(ByteString::size).sum();
    }

    private static long endOf(ByteString batch) {
        return Batch.at(batch.asReadOnlyByteBuffer(), 0).endOffset();
    }
}
