package dev.millrace.cli;

import static java.util.stream.Collectors.joining;

import ch.qos.logback.classic.Level;
import dev.millrace.metadata.settings.DefaultPorts;
import dev.millrace.server.PortUnavailable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code millrace dev}. */
@Command(
        name = "dev",
        header = "Run a three-node cluster on this machine.",
        description = "The nodes share one process, listen on loopback only and keep their data between runs. "
                + "Topics are created on first use. Ctrl-C stops them.",
        footerHeading = Main.EXAMPLES,
        footer = {"  millrace dev", "  millrace dev --port 19092 --data /tmp/trial --set num.partitions=6"})
final class DevCommand implements Callable<Integer> {
    private static final int NODES = 3;
    private static final int FIRST_PORT_MAX = 65_000;
    private static final Duration FOR_EVER = Duration.ofNanos(Long.MAX_VALUE);

    private final Terminal terminal;

    @Option(
            names = "--port",
            paramLabel = "PORT",
            description = "The first Kafka port; gRPC is 100 above, HTTP 200 and peers 300. Default: ${DEFAULT-VALUE}.")
    private int firstPort = DefaultPorts.KAFKA.address().port();

    @Option(
            names = "--data",
            paramLabel = "FOLDER",
            description = "Where the nodes keep their data. Default: ./${DEFAULT-VALUE}.")
    private Path folder = Path.of("data");

    @Option(names = "--set", paramLabel = "NAME=VALUE", description = "A setting for every node. May be repeated.")
    private Map<String, String> overrides = new LinkedHashMap<>();

    @Option(
            names = {"-v", "--verbose"},
            description = "Show the nodes' logs, and not only their errors.")
    private boolean verbose;

    DevCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    static String defaultGrpcAddresses() {
        int first = DefaultPorts.KAFKA.address().port();
        return IntStream.range(first, first + NODES)
                .mapToObj(port -> DefaultPorts.GRPC.beside(port).toString())
                .collect(joining(","));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        Misuse.unlessWithin("--port", firstPort, 1, FIRST_PORT_MAX);
        Logging.show(verbose ? Level.INFO : Level.WARN);
        LocalCluster cluster = cluster();
        cluster.start(cluster.ids(), NodeProcess::halt);
        NodeProcess.stopOnSignal(() -> {
            Logging.show(verbose ? Level.INFO : Level.ERROR); // each node would warn that the others are gone
            cluster.close();
            terminal.err()
                    .println("Stopped. The data is kept in "
                            + folder.toAbsolutePath().normalize() + ".");
        });
        try {
            cluster.awaitReady(FOR_EVER);
            terminal.println(welcome(cluster));
        } catch (IOException e) {
            LoggerFactory.getLogger(DevCommand.class).debug("A signal came before the cluster was ready", e);
        }
        return NodeProcess.waitForSignal();
    }

    private LocalCluster cluster() {
        Map<String, String> settings = new HashMap<>(Map.of("auto.create.topics.enable", "true"));
        settings.putAll(overrides);
        try {
            return new LocalCluster(NODES, firstPort, folder, settings);
        } catch (PortUnavailable e) {
            throw new CommandFailure(
                    e.getMessage() + ". Stop what uses that port, or move this cluster with --port.", e);
        }
    }

    private String welcome(LocalCluster cluster) {
        boolean isMoved = firstPort != DefaultPorts.KAFKA.address().port();
        return """
                Millrace is running: %1$d nodes, with their data in %2$s.

                  Kafka clients  %3$s
                  gRPC, SDK      %4$s
                  HTTP           %5$s

                Try, in another terminal:

                %6$s  %7$s topic create greetings --partitions 3
                  echo hello | %7$s produce greetings
                  %7$s consume greetings
                  %7$s bench
                  curl http://%8$s/metrics

                Ctrl-C stops the cluster.""".formatted(
                        NODES,
                        folder.toAbsolutePath().normalize(),
                        cluster.addresses(DefaultPorts.KAFKA),
                        cluster.addresses(DefaultPorts.GRPC),
                        cluster.addresses(DefaultPorts.HTTP),
                        isMoved ? "  export MILLRACE_SERVER=" + cluster.addresses(DefaultPorts.GRPC) + "\n" : "",
                        System.getProperty("millrace.command", "millrace"),
                        cluster.address(DefaultPorts.HTTP, 1));
    }
}
