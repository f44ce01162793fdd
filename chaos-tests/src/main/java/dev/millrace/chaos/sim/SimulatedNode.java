package dev.millrace.chaos.sim;

import dev.millrace.chaos.sim.rpc.GrpcPort;
import dev.millrace.metadata.Endpoints;
import dev.millrace.proto.Address;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.PartitionId;
import dev.millrace.raft.RaftSettings;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import dev.millrace.server.Node;
import dev.millrace.server.NodeSettings;
import dev.millrace.service.Service;
import dev.millrace.storage.Log;
import dev.millrace.storage.LogStore;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A real {@link Node} on a simulated machine, through any number of runs. */
public final class SimulatedNode {
    private static final int PEER_PORT = 9093;
    private static final int GRPC_PORT = 9094;
    private static final long LAST_ANSWERS_MS = 100;

    private final Machine machine;
    private final NodeSettings settings;
    private final Consumer<MeterRegistry> onRunOver;
    private MeterRegistry meters = new SimpleMeterRegistry();
    private WatchedStores stores;
    private @Nullable Node node;
    private @Nullable GrpcPort grpc;
    private @Nullable Counter swaps;
    private int runs;
    private boolean joined;
    private boolean stopping;
    private boolean stopped;

    /** @param onRunOver gets the meters of each run before the next starts */
    SimulatedNode(Simulation simulation, Shape shape, int id, Consumer<MeterRegistry> onRunOver) {
        this.onRunOver = onRunOver;
        this.machine = simulation.addMachine(host(id));
        Map<Integer, Address> voters = new TreeMap<>();
        shape.voters().forEach(voter -> voters.put(voter, new Address(host(voter), PEER_PORT)));
        RaftSettings raft = RaftSettings.defaults(id, voters);
        Address peer = machine.address(PEER_PORT);
        this.settings = new NodeSettings(
                Path.of("/data"),
                peer,
                shape.brokers().contains(id) ? new Endpoints(peer, machine.address(GRPC_PORT), Map.of(), null) : null,
                new RaftSettings(id, voters, raft.heartbeatMs(), raft.electionTimeoutMs(), shape.snapshotAfterBytes()),
                shape.controller(),
                shape.store(),
                shape.cleaner(),
                shape.broker(),
                shape.groups());
        this.stores = new WatchedStores(machine.stores());
        machine.kill();
    }

    private static String host(int id) {
        return "node" + id;
    }

    public int id() {
        return settings.nodeId();
    }

    /** For faults. */
    public Machine machine() {
        return machine;
    }

    public boolean isBroker() {
        return settings.endpoints() != null;
    }

    public boolean isUp() {
        return machine.isUp() && node != null;
    }

    public boolean isReady() {
        return isUp() && !stopping && node().isReady();
    }

    /** Whether this run has been ready, so that the controller knows what it lost before it. */
    boolean hasJoined() {
        return joined && isUp();
    }

    /** Whether a supervisor would start it again: it is down, or its health check fails. */
    boolean needsRestart() {
        return !isUp() || node().whyBroken().isPresent();
    }

    /** Rises with each start. */
    int run() {
        return runs;
    }

    Address grpcAddress() {
        return machine.address(GRPC_PORT);
    }

    /** Of a broker that is up, and is a replica. */
    Log log(PartitionId partition) {
        return node().store().orElseThrow().log(partition);
    }

    static boolean isSegmentOf(PartitionId partition, Path file) {
        String path = file.toString();
        return path.contains("/millrace/logs/" + partition.topicId() + "-" + partition.index() + "/")
                && path.endsWith(".log");
    }

    /** How often its cleaner has replaced segments in the latest run. Cheap. */
    double swapCount() {
        if (swaps == null && isBroker() && hasJoined()) {
            swaps = meters.get("millrace.cleaner.swaps").counter();
        }
        return swaps == null ? 0 : swaps.count();
    }

    /** Of a node that is up. */
    DiskHealth diskHealth() {
        return node().store().map(LogStore::health).orElse(DiskHealth.HEALTHY);
    }

    /** Whether it takes itself for the active controller. */
    public boolean isController() {
        if (!isUp() || node().metadata().controllerId() != id()) {
            return false;
        }
        return meters.get("millrace.controller.active").gauge().value() > 0;
    }

    /** Only on a broker that has started. */
    public Service service() {
        return node().service();
    }

    /** Of the latest run. */
    public MeterRegistry meters() {
        return meters;
    }

    /** Of the latest run. */
    WatchedStores stores() {
        return stores;
    }

    /** Starts a new run, killing the last if it is up. Recovery happens inside the call. */
    public void start() {
        if (recover()) {
            machine.run(() -> node().start(this::serve));
        }
    }

    /** Starts it again, after doing the one thing that a node asks of an operator: to replace a nameless folder. */
    void revive() {
        if (machine.stopCause()
                .filter(cause -> cause.toString().contains("identity is damaged"))
                .isPresent()) {
            machine.wipeDisk();
        }
        start();
    }

    /** Starts a run that only recovers its data folder, and returns whether it is up. */
    boolean recover() {
        onRunOver.accept(meters);
        runs++;
        node = null;
        grpc = null;
        swaps = null;
        joined = false;
        stopping = false;
        stopped = false;
        meters = new SimpleMeterRegistry();
        machine.restart();
        stores = new WatchedStores(machine.stores());
        return machine.run(
                () -> node = Node.open(machine.loop(), machine.disk(), stores, machine.network(), settings, meters));
    }

    private void serve() {
        joined = true;
        if (isBroker() && !stopping && grpc == null) {
            grpc = new GrpcPort(service(), machine.network(), grpcAddress());
        }
    }

    /** Begins a planned stop, at the end of which the process exits. */
    public void stop() {
        if (isUp() && !stopping) {
            stopping = true;
            Node running = node();
            machine.loop().execute(() -> running.stop(this::stopServing, this::exit));
        }
    }

    private void stopServing() {
        if (grpc != null) {
            machine.loop().schedule(LAST_ANSWERS_MS, grpc::stop);
        }
    }

    private void exit() {
        stopped = true;
        machine.kill();
    }

    /** Whether the latest run came to the end of a planned stop. */
    public boolean stoppedAsPlanned() {
        return stopped;
    }

    /** Every file and folder on its disk. */
    public List<Path> paths() {
        return walk(Path.of("/")).toList();
    }

    private Stream<Path> walk(Path path) {
        try {
            Stream<Path> below =
                    machine.disk().list(path).stream().map(path::resolve).flatMap(this::walk);
            return Stream.concat(Stream.of(path), below);
        } catch (NotDirectoryException | AccessDeniedException leaf) {
            return Stream.of(path);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The latest run. */
    public Node node() {
        return Objects.requireNonNull(node, "the node has not started");
    }

    @Override
    public String toString() {
        return machine.name();
    }
}
