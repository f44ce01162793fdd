package dev.millrace.storage;

import com.google.protobuf.ByteString;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;

/** A store on a simulated machine, with calls that wait for their outcome. */
final class SimulatedStore {
    static final StoreSettings TINY = new StoreSettings(256 << 10, 128 << 10, 16 << 10, 1_000, 0);
    static final Path ROOT = Path.of("/volume/data");
    static final Path HOME = ROOT.resolve("millrace");
    static final PartitionId ORDERS = partition(0);
    static final PartitionId REFUNDS = partition(1);

    private static final long PATIENCE_MS = 500;

    final Simulation sim;
    final Machine machine;
    StoreSettings settings;
    WatchedDisk disk;
    MeterRegistry meters;
    JournaledStore store;
    DataFolder folder;

    SimulatedStore(long seed, StoreSettings settings) {
        this.sim = new Simulation(seed);
        this.machine = sim.addMachine("node");
        this.settings = settings;
    }

    static SimulatedStore opened(StoreSettings settings) {
        var node = new SimulatedStore(1, settings);
        node.machine.run(node::open);
        return node;
    }

    static PartitionId partition(int index) {
        return new PartitionId(new UUID(7, 7), index);
    }

    void open() throws IOException {
        disk = new WatchedDisk(machine.disk());
        meters = new SimpleMeterRegistry();
        folder = DataFolder.open(disk, ROOT, 1, machine.loop()::randomUuid);
        store = JournaledStore.open(machine.loop(), disk, folder, settings, meters);
    }

    /** Kills the process if it is up. */
    void reopen() throws IOException {
        machine.restart();
        open();
    }

    void cutPowerAndReopen() throws IOException {
        machine.cutPower();
        reopen();
    }

    void close() throws IOException {
        await(done -> store.close(true, () -> done.accept(true)));
        folder.close();
    }

    /** Afterwards nothing is cached. */
    void closeAndReopen() throws IOException {
        close();
        cutPowerAndReopen();
    }

    Log log(PartitionId id) {
        return store.log(id);
    }

    void sync() {
        await(done -> store.afterSync(() -> done.accept(true)));
    }

    void awaitCheckpoint() {
        sim.runFor(settings.checkpointIntervalMs() + 100);
    }

    <T> T await(Consumer<Consumer<T>> call) {
        var outcome = new ArrayList<T>();
        call.accept(outcome::add);
        sim.runUntil(() -> !outcome.isEmpty(), PATIENCE_MS);
        return outcome.get(0);
    }

    Result<Long> read(PartitionId id, long offset, int maxBytes, List<ByteString> into) {
        return await(done -> TestBatches.read(log(id), offset, log(id).end(), maxBytes, into, done));
    }

    List<ByteString> contents(PartitionId id) {
        var contents = new ArrayList<ByteString>();
        for (long offset = log(id).start(); offset < log(id).end(); ) {
            offset = read(id, offset, 50_000, contents).value();
        }
        return contents;
    }

    Path folderOf(PartitionId id) {
        return HOME.resolve("logs").resolve(id.toString());
    }

    List<Path> filesOf(PartitionId id, String suffix) throws IOException {
        return machine.disk().list(folderOf(id)).stream()
                .filter(name -> name.endsWith(suffix))
                .map(folderOf(id)::resolve)
                .toList();
    }

    void flipBit(Path path, long position) throws IOException {
        try (DiskFile file = machine.disk().open(path, Disk.Mode.WRITE)) {
            ByteBuffer bytes = ByteBuffer.allocate(1);
            file.read(bytes, position);
            file.write(bytes.put(0, (byte) (bytes.get(0) ^ 1)).rewind(), position);
            file.sync();
        }
    }

    void shorten(Path path, long size) throws IOException {
        try (DiskFile file = machine.disk().open(path, Disk.Mode.WRITE)) {
            file.truncate(size);
        }
    }
}
