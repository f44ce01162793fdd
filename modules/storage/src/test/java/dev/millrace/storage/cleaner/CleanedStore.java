package dev.millrace.storage.cleaner;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import dev.millrace.records.RecordCursor;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import dev.millrace.storage.Batches;
import dev.millrace.storage.DataFolder;
import dev.millrace.storage.JournaledStore;
import dev.millrace.storage.Log;
import dev.millrace.storage.LogPolicy;
import dev.millrace.storage.StoreSettings;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * A store and its cleaner on a simulated machine. A record is written {@code key=value}, and a tombstone {@code key}.
 */
final class CleanedStore {
    static final PartitionId USERS = new PartitionId(new UUID(7, 7), 0);
    static final PartitionId CARTS = new PartitionId(new UUID(7, 7), 1);
    static final long NEVER = Long.MAX_VALUE;

    /** With room for eight short keys. */
    static final CleanerSettings TINY = new CleanerSettings(true, 16 << 20, 3_072, 10);

    static final CleanerSettings OFF = new CleanerSettings(false, 16 << 20, 3_072, 10);

    private static final StoreSettings STORE = new StoreSettings(256 << 10, 128 << 10, 16 << 10, 1_000, 0);
    private static final long PATIENCE_MS = 60_000;

    final Simulation sim;
    final Machine machine;
    JournaledStore store;
    Cleaner cleaner;
    private MeterRegistry meters;

    CleanedStore(long seed, CleanerSettings settings) {
        sim = new Simulation(seed);
        machine = sim.addMachine("node");
        machine.run(() -> open(settings));
    }

    /** Segments of 4 KiB, sealed after 100 ms. */
    static LogPolicy compacting(double minDirtyRatio, long minLagMs, long maxLagMs, long tombstoneRetentionMs) {
        return LogPolicy.keepingAll(4 << 10)
                .withSegmentMs(100)
                .withCompaction(
                        new LogPolicy.Compaction(true, minDirtyRatio, minLagMs, maxLagMs, tombstoneRetentionMs));
    }

    static LogPolicy compactingAtOnce() {
        return compacting(0, 0, NEVER, NEVER);
    }

    /** Logs then have no policy. */
    void cutPowerAndReopen(CleanerSettings settings) {
        machine.spareFileOperations();
        machine.cutPower();
        machine.restart();
        machine.run(() -> open(settings));
    }

    Log log(PartitionId id) {
        return store.log(id);
    }

    /** A batch that is yet to be placed. {@code =value} has no key. */
    Batch batch(Codec codec, List<String> records) {
        var builder = new BatchBuilder();
        for (String record : records) {
            int split = record.indexOf('=');
            byte[] key = split == 0 ? null : (split < 0 ? record : record.substring(0, split)).getBytes(UTF_8);
            byte[] value = split < 0 ? null : record.substring(split + 1).getBytes(UTF_8);
            builder.append(machine.loop().wallTimeMs(), key, value);
        }
        return builder.build(codec);
    }

    void commit(PartitionId id, String... records) {
        commit(id, batch(Codec.NONE, List.of(records)));
    }

    void commit(PartitionId id, Batch batch) {
        Log log = log(id);
        batch.place(log.end(), Math.max(0, log.lastLeaderEpoch()));
        log.append(batch);
        log.rememberHighWatermark(log.end());
    }

    /** A batch for each key, with a value of 100 bytes. */
    void commitKeys(PartitionId id, int from, int to) {
        for (int key = from; key < to; key++) {
            commit(id, "k" + key + "=" + "v".repeat(100));
        }
    }

    void sync() {
        await(done -> store.afterSync(() -> done.accept(true)));
    }

    void awaitClean(PartitionId id) {
        runUntil(() -> log(id).cleanedEnd() == log(id).end());
    }

    void runUntil(BooleanSupplier condition) {
        sim.runUntil(condition, PATIENCE_MS);
    }

    <T> T await(Consumer<Consumer<T>> call) {
        var outcome = new ArrayList<T>();
        call.accept(outcome::add);
        runUntil(() -> !outcome.isEmpty());
        return outcome.get(0);
    }

    List<Batch> batches(PartitionId id) {
        Log log = log(id);
        var batches = new ArrayList<Batch>();
        for (long next = log.start(); next < log.end(); ) {
            long offset = next;
            if (log.isCached(offset)) {
                next = log.readCached(
                        offset,
                        log.end(),
                        50_000,
                        (memory, at, length) -> split(memory.nioBuffer(at, length), batches));
            } else {
                Result<Batches> read = await(done -> log.readStored(offset, log.end(), 50_000, done));
                split(read.value().bytes().nioBuffer(), batches);
                read.value().bytes().release();
                next = read.value().end();
            }
        }
        return batches;
    }

    /** From the log's start on, each as {@code offset:record}. */
    List<String> records(PartitionId id) {
        var records = new ArrayList<String>();
        for (Batch batch : batches(id)) {
            for (var record = new RecordCursor(batch); record.next(); ) {
                if (record.offset() >= log(id).start()) {
                    records.add(record.offset() + ":" + (record.hasKey() ? UTF_8.decode(record.key()) : "")
                            + (record.value() == null ? "" : "=" + UTF_8.decode(record.value())));
                }
            }
        }
        return records;
    }

    List<Path> segmentFiles(PartitionId id) {
        return machine.files().stream()
                .filter(file -> file.getParent().endsWith(id.toString())
                        && file.toString().endsWith(".log"))
                .toList();
    }

    List<Path> scratchFiles() {
        Path folder = store.cleanable().scratchFolder();
        return machine.files().stream().filter(file -> file.startsWith(folder)).toList();
    }

    long meter(String name, String... tags) {
        return sum("millrace.cleaner." + name, tags);
    }

    long damageFound() {
        return sum("millrace.storage.damage.found");
    }

    long passes(String outcome) {
        return meter("passes", "outcome", outcome);
    }

    private long sum(String name, String... tags) {
        return (long) meters.get(name).tags(tags).meters().stream()
                .mapToDouble(meter -> meter.measure().iterator().next().getValue())
                .sum();
    }

    private void open(CleanerSettings settings) throws IOException {
        meters = new SimpleMeterRegistry();
        var folder = DataFolder.open(machine.disk(), Path.of("/data"), 1, machine.loop()::randomUuid);
        store = JournaledStore.open(machine.loop(), machine.disk(), folder, STORE, meters);
        cleaner = new Cleaner(machine.loop(), machine.disk(), store.cleanable(), settings, meters);
    }

    private static void split(ByteBuffer bytes, List<Batch> into) {
        for (int position = 0; position < bytes.limit(); position += Batch.sizeAt(bytes, position)) {
            into.add(Batch.at(bytes, position).copy());
        }
    }
}
