package dev.millrace.cli;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.millrace.metadata.settings.DefaultPorts;
import dev.millrace.proto.Address;
import dev.millrace.server.PortUnavailable;
import dev.millrace.server.Server;
import dev.millrace.server.settings.GivenSettings;
import dev.millrace.server.settings.ServerSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Nodes 1 to n in this JVM, on loopback, each both broker and controller. Their ports count up from the first node's. */
final class LocalCluster implements AutoCloseable {
    /** Below the ports that systems hand to outgoing connections, which could take that of a stopped node. */
    private static final int FREE_PORTS_START = 10_000;

    private static final int FREE_PORTS_END = 18_000;
    private static final int FREE_PORT_TRIES = 100;

    private final int size;
    private final int firstPort;
    private final Path folder;
    private final Map<Integer, ServerSettings> settings = new TreeMap<>();
    private final Map<Integer, Server> running = new ConcurrentHashMap<>();

    /** Checks the settings and the ports, and starts nothing. */
    LocalCluster(int size, int firstPort, Path folder, Map<String, String> extraSettings) throws PortUnavailable {
        this.size = size;
        this.firstPort = firstPort;
        this.folder = folder;
        for (int id : ids()) {
            GivenSettings given =
                    new GivenSettings().values(placeOf(id), "--data and --port").values(extraSettings, "--set");
            ServerSettings node = ServerSettings.from(given);
            PortUnavailable.check(node);
            settings.put(id, node);
        }
    }

    static LocalCluster onFreePorts(int size, Path folder, Map<String, String> extraSettings) throws PortUnavailable {
        for (int tries = 1; ; tries++) {
            try {
                return new LocalCluster(
                        size,
                        ThreadLocalRandom.current().nextInt(FREE_PORTS_START, FREE_PORTS_END),
                        folder,
                        extraSettings);
            } catch (PortUnavailable e) {
                if (tries == FREE_PORT_TRIES) {
                    throw e;
                }
            }
        }
    }

    List<Integer> ids() {
        return IntStream.rangeClosed(1, size).boxed().toList();
    }

    Address address(DefaultPorts port, int id) {
        return port.beside(firstPort + id - 1);
    }

    /** Of every node, with commas between. */
    String addresses(DefaultPorts port) {
        return ids().stream().map(id -> address(port, id).toString()).collect(joining(","));
    }

    Path dataFolder(int id) {
        return folder.resolve("node-" + id);
    }

    /** Starts the nodes that are not running, without waiting for them to be ready. If one fails, all are stopped. */
    void start(List<Integer> ids, Consumer<Throwable> onFatal) throws IOException {
        try {
            inParallel(ids.stream().filter(id -> !running.containsKey(id)).toList(), id -> {
                try {
                    running.put(id, Server.start(requireNonNull(settings.get(id)), onFatal));
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
        } catch (UncheckedIOException e) {
            close();
            throw e.getCause();
        }
    }

    void awaitReady(Duration timeout) throws IOException {
        for (Server server : running.values()) {
            server.awaitReady(timeout);
        }
    }

    void stop(List<Integer> ids) {
        inParallel(ids, id -> {
            Server server = running.remove(id);
            if (server != null) {
                server.close();
            }
        });
    }

    @Override
    public void close() {
        stop(ids());
    }

    private Map<String, String> placeOf(int id) {
        return Map.of(
                "node.id", Integer.toString(id),
                "controller.quorum.voters",
                        ids().stream()
                                .map(n -> n + "@" + address(DefaultPorts.PEER, n))
                                .collect(joining(",")),
                "listeners",
                        "PLAINTEXT://" + address(DefaultPorts.KAFKA, id) + ",CONTROLLER://"
                                + address(DefaultPorts.PEER, id),
                "grpc.listener", address(DefaultPorts.GRPC, id).toString(),
                "http.listener", address(DefaultPorts.HTTP, id).toString(),
                "log.dirs", dataFolder(id).toString());
    }

    /** Waits for all, then throws what one of them threw. */
    private static void inParallel(List<Integer> ids, IntConsumer action) {
        try {
            CompletableFuture.allOf(ids.stream()
                            .map(id -> CompletableFuture.runAsync(
                                    () -> action.accept(id), task -> new Thread(task, "node-" + id + "-main").start()))
                            .toArray(CompletableFuture<?>[]::new))
                    .join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }
}
