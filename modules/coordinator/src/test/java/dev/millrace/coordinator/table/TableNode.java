package dev.millrace.coordinator.table;

import com.google.protobuf.ByteString;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.KeyValueStores;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** One node's tables over a scripted log, in the simulator. Entries are written "key=value", and deletions "key". */
final class TableNode implements Table.Listener {
    final Simulation simulation;
    final Machine machine;
    final ScriptedLog log = new ScriptedLog();
    final Path folder;

    /** Openings, endings and the answers to calls, in order. */
    final List<String> events = new ArrayList<>();

    Tables tables;
    Table table;
    MeterRegistry meters;
    boolean hearsController = true;

    private final Function<Machine, KeyValueStores> stores;

    TableNode(long seed) {
        this(seed, Machine::stores, Path.of("/tables"));
    }

    TableNode(long seed, Function<Machine, KeyValueStores> stores, Path folder) {
        this.simulation = new Simulation(seed);
        this.machine = simulation.addMachine("broker");
        this.stores = stores;
        this.folder = folder;
        start();
    }

    static ByteString bytes(String text) {
        return ByteString.copyFromUtf8(text);
    }

    static List<Entry> entries(String... texts) {
        return Arrays.stream(texts)
                .map(text -> text.split("=", 2))
                .map(parts -> new Entry(bytes(parts[0]), parts.length == 1 ? null : bytes(parts[1])))
                .toList();
    }

    @Override
    public void opened(PartitionId partition, Table opened) {
        table = opened;
        events.add("opened");
    }

    @Override
    public void ended(PartitionId partition, Failure why) {
        table = null;
        events.add("ended " + why.code());
    }

    /** As a kill, unless it has been stopped. */
    void restart() {
        machine.restart();
        start();
    }

    void stop() {
        tables.close(() -> events.add("closed"));
        simulation.runUntil(() -> events.contains("closed"), 1_000);
        events.clear();
    }

    /** Makes it the leader of all that its log has, and waits for the table. */
    void lead() {
        log.lead();
        log.commit();
        simulation.runFor(1);
        awaitTable();
        events.clear();
    }

    void awaitTable() {
        simulation.runUntil(() -> table != null, 10_000);
    }

    /** Another leader's batch, committed and given time to be applied. */
    void replicate(String... entries) {
        log.receive(entries(entries));
        log.commit();
        settle();
    }

    void settle() {
        simulation.runFor(100);
    }

    void commit() {
        settle();
        log.commit();
        settle();
    }

    void write(String... entries) {
        table.write(entries(entries), failure -> events.add(List.of(entries) + " " + outcome(failure)));
    }

    void scan() {
        table.scan(ByteString.EMPTY, ByteString.EMPTY, Integer.MAX_VALUE, result -> events.add(describe(result)));
    }

    /** Everything in the table. */
    String contents() {
        events.clear();
        scan();
        simulation.runUntil(() -> !events.isEmpty(), 1_000);
        return events.remove(events.size() - 1);
    }

    Failure whyNoTable() {
        return tables.whyNoTable(log.id);
    }

    private void start() {
        table = null;
        meters = new SimpleMeterRegistry();
        tables = new Tables(machine.loop(), stores.apply(machine), folder, () -> hearsController, meters);
        tables.follow(log, "__state", this);
    }

    private static String outcome(Optional<Failure> failure) {
        return failure.map(why -> why.code().name()).orElse("committed");
    }

    private static String describe(Result<List<Entry>> result) {
        return result.isOk()
                ? result.value().stream()
                        .map(entry ->
                                entry.key().toStringUtf8() + "=" + entry.value().toStringUtf8())
                        .toList()
                        .toString()
                : "read " + result.failure().code();
    }
}
