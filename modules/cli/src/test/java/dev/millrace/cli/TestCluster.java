package dev.millrace.cli;

import dev.millrace.metadata.settings.DefaultPorts;
import dev.millrace.proto.Address;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.slf4j.LoggerFactory;

/**
 * Real nodes in the test's JVM: ids 1 to n, each both broker and controller, on free loopback ports, with a small
 * journal in a temporary folder. Addresses stay the same when a node is stopped and started.
 */
public final class TestCluster implements AutoCloseable {
    private static final Duration READY_WITHIN = Duration.ofSeconds(60);
    /** Leases are long, so that a busy build machine moves no leader behind a test's back. */
    static final Map<String, String> SETTINGS = Map.of(
            "log.journal.bytes",
            Integer.toString(16 << 20),
            "log.cache.bytes",
            Integer.toString(16 << 20),
            "broker.session.timeout.ms",
            "6000",
            "replica.lag.time.max.ms",
            "10000");

    private static TestCluster shared;

    private final ScratchFolder folder;
    private final LocalCluster nodes;
    private final AtomicReference<Throwable> fatal = new AtomicReference<>();

    private TestCluster(ScratchFolder folder, LocalCluster nodes) {
        this.folder = folder;
        this.nodes = nodes;
    }

    /** Three nodes for the whole JVM. Use topic names of your own; do not stop its nodes or close it. */
    public static synchronized TestCluster shared() {
        if (shared == null) {
            shared = start(3);
            Runtime.getRuntime().addShutdownHook(new Thread(shared::close));
        }
        return shared;
    }

    public static TestCluster start(int size) {
        return start(size, Map.of());
    }

    /** Returns once every node is ready. */
    public static TestCluster start(int size, Map<String, String> extraSettings) {
        Map<String, String> settings = new HashMap<>(SETTINGS);
        settings.putAll(extraSettings);
        try {
            ScratchFolder folder = ScratchFolder.create();
            TestCluster cluster = new TestCluster(folder, LocalCluster.onFreePorts(size, folder.path(), settings));
            try {
                cluster.startNodes(cluster.ids());
            } catch (RuntimeException e) {
                try (cluster) {
                    throw e;
                }
            }
            return cluster;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public List<Integer> ids() {
        return nodes.ids();
    }

    /** Every node's Kafka address, for {@code bootstrap.servers}. */
    public String kafkaBootstrap() {
        return nodes.addresses(DefaultPorts.KAFKA);
    }

    /** Every node's gRPC address, with commas between. */
    public String grpcBootstrap() {
        return nodes.addresses(DefaultPorts.GRPC);
    }

    public Address kafkaAddress(int id) {
        return nodes.address(DefaultPorts.KAFKA, id);
    }

    public Address grpcAddress(int id) {
        return nodes.address(DefaultPorts.GRPC, id);
    }

    public Address httpAddress(int id) {
        return nodes.address(DefaultPorts.HTTP, id);
    }

    public Path dataFolder(int id) {
        return nodes.dataFolder(id);
    }

    /** Stops these nodes together, as SIGTERM does, and returns once they have stopped. */
    public void stopNode(Integer... ids) {
        nodes.stop(List.of(ids));
    }

    /** Starts these nodes together on their old data, and returns once every running node is ready. */
    public void startNode(Integer... ids) {
        startNodes(List.of(ids));
    }

    /** Stops the nodes and deletes their data. Fails if a node has met a fatal error. */
    @Override
    public void close() {
        try (folder) {
            nodes.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (fatal.get() != null) {
            throw new AssertionError("A node met a fatal error", fatal.get());
        }
    }

    private void startNodes(List<Integer> ids) {
        try {
            nodes.start(ids, cause -> {
                fatal.compareAndSet(null, cause);
                LoggerFactory.getLogger("TestCluster").error("A node met a fatal error", cause);
            });
            nodes.awaitReady(READY_WITHIN);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
