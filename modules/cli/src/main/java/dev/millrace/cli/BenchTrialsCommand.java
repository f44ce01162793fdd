package dev.millrace.cli;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command below {@code millrace bench}, whose trials make topics of their own and delete them, also after a signal. */
abstract class BenchTrialsCommand extends ClientCommand {
    private static final Duration CLEAN_UP_MAX = Duration.ofSeconds(60);

    interface Trials {
        void run() throws IOException;
    }

    @Spec
    @SuppressWarnings("NullAway.Init") // set by picocli
    private CommandSpec command;

    BenchTrialsCommand(Terminal terminal) {
        super(terminal);
    }

    /** Makes the plan from the options, which may be wrong. */
    final <T> T plan(Supplier<T> fromOptions) {
        return plan(command, fromOptions);
    }

    /** The same for a command below {@code millrace bench} that needs no cluster. */
    static <T> T plan(CommandSpec command, Supplier<T> fromOptions) {
        // Else 'bench --server X groups' would silently load the default cluster.
        if (!command.parent().commandLine().getParseResult().matchedOptions().isEmpty()) {
            throw new Misuse("Give the options after '" + command.name() + "'.");
        }
        try {
            return fromOptions.get();
        } catch (IllegalArgumentException e) {
            throw new Misuse(String.valueOf(e.getMessage()));
        }
    }

    /** A signal runs {@code stop}, which has the trials end with a {@link CancellationException}. */
    final void runTrials(Runnable stop, Trials trials) throws IOException {
        var signal = new StopSignal(
                stop,
                CLEAN_UP_MAX,
                () -> terminal.report("The cluster does not answer. Later, delete the topics named millrace-bench-*"));
        try (signal) {
            trials.run();
        } catch (CancellationException stopped) {
            // By a signal, which sets the exit code.
        }
    }
}
