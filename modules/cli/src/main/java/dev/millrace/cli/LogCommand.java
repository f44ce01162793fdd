package dev.millrace.cli;

import ch.qos.logback.classic.Level;
import dev.millrace.runtime.real.RealDisk;
import dev.millrace.storage.Inspector;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace log}. Its two subcommands read and check the same things, and differ in what they print. */
@Command(name = "log", header = "Show or check the files of a data folder.", synopsisSubcommandLabel = "COMMAND")
final class LogCommand {
    private static final String TERMS = "It changes nothing, and is safe beside a running node. The exit code is 0 if "
            + "all is intact, 1 if damage was found, and 2 if something could not be checked.";

    private LogCommand() {}

    static CommandLine withSubcommands(Terminal terminal) {
        return new CommandLine(new LogCommand())
                .addSubcommand(new Dump(terminal))
                .addSubcommand(new Verify(terminal));
    }

    @Command(
            name = "dump",
            header = "Print a line for each batch, index slot or journal entry.",
            description = TERMS,
            footerHeading = Main.EXAMPLES,
            footer = {"  millrace log dump --records 00000000000000000000-2.log", "  millrace log dump --json journal"})
    static final class Dump extends Reading {
        @Option(names = "--records", description = "Also print each record. Bytes that are not text are in Base64.")
        private boolean readsRecords;

        Dump(Terminal terminal) {
            super(terminal, 0);
        }

        @Override
        LogReport newReport(OutputStream out, boolean isJson) {
            return new LogListing(out, isJson, readsRecords);
        }
    }

    @Command(
            name = "verify",
            header = "Check files for damage.",
            description = TERMS,
            footerHeading = Main.EXAMPLES,
            footer = "  millrace log verify /var/lib/millrace")
    static final class Verify extends Reading {
        @Option(names = "--records", description = "Also decompress each batch and parse its records.")
        private boolean readsRecords;

        Verify(Terminal terminal) {
            super(terminal, Main.MISUSED);
        }

        @Override
        LogReport newReport(OutputStream out, boolean isJson) {
            return new LogReport(out, isJson, readsRecords);
        }
    }

    abstract static class Reading implements Callable<Integer> {
        private final Terminal terminal;
        private final int codeIfReaderLeaves;

        @Parameters(
                arity = "1..*",
                paramLabel = "PATH",
                description = "A segment, an index, a journal, a partition's folder, or a folder in log.dirs.")
        private List<Path> paths = List.of();

        @Option(names = "--json", description = "Print each line as a JSON object.")
        private boolean isJson;

        Reading(Terminal terminal, int codeIfReaderLeaves) {
            this.terminal = terminal;
            this.codeIfReaderLeaves = codeIfReaderLeaves;
        }

        abstract LogReport newReport(OutputStream out, boolean json);

        @Override
        public final Integer call() {
            Logging.show(Level.OFF); // The store's readers log what they would have healed.
            LogReport report = newReport(terminal.out(), isJson);
            int code;
            try {
                code = readAll(report) ? 0 : Main.MISUSED;
            } catch (UncheckedIOException e) {
                boolean readerLeft = e.getCause() != null && Terminal.isClosedPipe(e.getCause());
                if (!readerLeft) {
                    terminal.report(Main.describe(e));
                }
                code = readerLeft ? codeIfReaderLeaves : Main.MISUSED;
            }
            if (report.flaws() > 0) {
                throw new CommandFailure("Found damage: " + Words.count(report.flaws(), "flaw") + ".");
            }
            return code;
        }

        /** A path that cannot be read does not stop the others. */
        private boolean readAll(LogReport report) {
            var inspector = new Inspector(new RealDisk(), report);
            boolean isComplete = true;
            for (Path path : paths) {
                try {
                    read(path.toRealPath(), inspector);
                } catch (IOException e) {
                    report.flush();
                    terminal.report(Main.describe(e));
                    isComplete = false;
                }
            }
            if (isComplete) {
                report.sumUp();
            }
            report.flush();
            return isComplete;
        }

        private static void read(Path path, Inspector inspector) throws IOException {
            if (Files.isDirectory(path)) {
                inspector.readFolder(path);
            } else if (Files.isRegularFile(path)) {
                inspector.readFile(path);
            } else {
                throw new IOException(path + " is neither a regular file nor a folder");
            }
        }
    }
}
