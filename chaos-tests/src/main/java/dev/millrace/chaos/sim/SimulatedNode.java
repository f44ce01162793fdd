package dev.millrace.chaos.sim;

import dev.millrace.broker.BrokerSettings;
import dev.millrace.metadata.ControllerSettings;
import dev.millrace.metadata.Endpoints;
import dev.millrace.proto.Address;
import dev.millrace.raft.RaftSettings;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import dev.millrace.server.Node;
import dev.millrace.server.NodeSettings;
import dev.millrace.service.Service;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A real {@link Node} on a simulated machine, through any number of runs. */
public final class SimulatedNode {
    private static final int PEER_PORT = 9093;
    private static final int GRPC_PORT = 9094;

    private final Machine machine;
    private final NodeSettings settings;
    private MeterRegistry meters = new SimpleMeterRegistry();
    private @Nullable Node node;
    private boolean stopping;
    private boolean stopped;

    SimulatedNode(Simulation simulation, Shape shape, int id) {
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
                ControllerSettings.DEFAULTS,
                shape.store(),
                BrokerSettings.DEFAULTS,
                false,
                Map.of());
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

    /** Whether it takes itself for the active controller. */
    public boolean isController() {
        Gauge active = meters.find("millrace.controller.active").gauge();
        return isUp() && active != null && active.value() > 0;
    }

    /** Only on a broker that has started. */
    public Service service() {
        return node().service();
    }

    /** Of the latest run. */
    public MeterRegistry meters() {
        return meters;
    }

    NodeSettings settings() {
        return settings;
    }

    /** Starts a new run, killing the last if it is up. Recovery happens inside the call. */
    public void start() {
        node = null;
        stopping = false;
        stopped = false;
        meters = new SimpleMeterRegistry();
        machine.restart();
        machine.run(() -> {
            node = Node.open(machine.loop(), machine.disk(), machine.network(), settings, meters);
            node.start(() -> {});
        });
    }

    /** Begins a planned stop, at the end of which the process exits. */
    public void stop() {
        if (isUp() && !stopping) {
            stopping = true;
            Node running = node();
            machine.loop().execute(() -> running.stop(() -> {}, this::exit));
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
        } catch (NotDirectoryException file) {
            return Stream.of(path);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Node node() {
        return Objects.requireNonNull(node, "the node has not started");
    }

    @Override
    public String toString() {
        return machine.name();
    }
}
