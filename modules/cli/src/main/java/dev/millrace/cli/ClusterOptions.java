package dev.millrace.cli;

import ch.qos.logback.classic.Level;
import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every command that talks to a cluster. */
final class ClusterOptions {
    private static final String VARIABLE = "MILLRACE_SERVER";
    private static final int CONNECT_SECONDS_MAX = 5;

    private final Terminal terminal;

    @Option(
            names = {"-s", "--server"},
            paramLabel = "HOST:PORT",
            order = 90,
            description = "The gRPC address of a node, or of several with commas between. Default: $$" + VARIABLE
                    + ", or else those of 'millrace dev'.")
    private @Nullable String addresses;

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            order = 91,
            description = "How long to wait out a cluster that makes no progress. Default: ${DEFAULT-VALUE}.")
    private int timeoutSeconds = 30;

    @Option(
            names = {"-v", "--verbose"},
            order = 92,
            description = "Show the client's logs, and the stack trace of a failure.")
    private boolean verbose;

    ClusterOptions(Terminal terminal) {
        this.terminal = terminal;
    }

    Duration timeout() {
        Misuse.unlessWithin("--timeout", timeoutSeconds, 1, Integer.MAX_VALUE);
        return Duration.ofSeconds(timeoutSeconds);
    }

    Millrace connect() {
        Logging.show(verbose ? Level.DEBUG : Level.ERROR);
        String given = addresses != null ? addresses : terminal.environment().get(VARIABLE);
        String servers = given != null ? given : DevCommand.defaultGrpcAddresses();
        try {
            return builder(servers)
                    .requestTimeout(timeout())
                    .connectTimeout(Duration.ofSeconds(Math.min(timeoutSeconds, CONNECT_SECONDS_MAX)))
                    .onObstacle(terminal::report)
                    .connect();
        } catch (MillraceException.TimedOut e) {
            String cure = given == null
                    ? "Start a cluster with 'millrace dev', or name one with --server."
                    : "Is that a node's gRPC port?";
            throw new CommandFailure("No node answers at " + servers + ". " + cure + " (" + e.getMessage() + ")", e);
        }
    }

    private static Millrace.Builder builder(String servers) {
        try {
            return Millrace.builder(servers);
        } catch (IllegalArgumentException e) {
            throw new Misuse("--server: " + e.getMessage());
        }
    }
}
