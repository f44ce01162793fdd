package dev.millrace.cli;

import ch.qos.logback.classic.Level;
import dev.millrace.server.PortUnavailable;
import dev.millrace.server.Server;
import dev.millrace.server.settings.GivenSettings;
import dev.millrace.server.settings.ServerSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code millrace server}. */
@Command(
        name = "server",
        header = "Run one node.",
        description =
                "Settings come from the file, then from MILLRACE_* variables, then from --set; docs/settings.md lists them. "
                        + "With none, this is a cluster of one, on loopback. SIGTERM or Ctrl-C hands its work over and stops it.",
        footerHeading = Main.EXAMPLES,
        footer = {
            "  millrace server",
            "  millrace server --config node.properties --set node.id=2",
            "  MILLRACE_LOG_DIRS=/var/lib/millrace millrace server -c node.properties"
        })
final class ServerCommand implements Callable<Integer> {
    private final Terminal terminal;

    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            description = "A properties file, such as Kafka's server.properties.")
    private @Nullable Path file;

    @Option(names = "--set", paramLabel = "NAME=VALUE", description = "A setting. May be repeated.")
    private Map<String, String> overrides = new LinkedHashMap<>();

    ServerCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        GivenSettings given = file == null ? new GivenSettings() : new GivenSettings().file(file);
        ServerSettings settings =
                ServerSettings.from(given.environment(terminal.environment()).values(overrides, "--set"));
        Logging.show(Level.INFO);
        try {
            NodeProcess.stopOnSignal(Server.start(settings, NodeProcess::halt)::close);
        } catch (PortUnavailable e) {
            throw new CommandFailure(
                    e.getMessage() + ". Free the port, or change listeners, grpc.listener or http.listener.", e);
        }
        return NodeProcess.waitForSignal();
    }
}
