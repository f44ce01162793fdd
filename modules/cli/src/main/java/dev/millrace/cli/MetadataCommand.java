package dev.millrace.cli;

import dev.millrace.raft.StoredLog;
import dev.millrace.runtime.real.RealDisk;
import dev.millrace.storage.DataFolder;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code millrace metadata}, which only groups its subcommands. */
@Command(
        name = "metadata",
        header = "Read a node's copy of the cluster's metadata.",
        synopsisSubcommandLabel = "COMMAND")
final class MetadataCommand {
    private MetadataCommand() {}

    static CommandLine withSubcommands(Terminal terminal) {
        return new CommandLine(new MetadataCommand()).addSubcommand(new Dump(terminal));
    }

    /** {@code millrace metadata dump}. */
    @Command(
            name = "dump",
            header = "Print the metadata snapshot and log as JSON lines.",
            description = "Needs no running node, and changes nothing. Exits with 1 if a file is damaged.",
            footerHeading = Main.EXAMPLES,
            footer = {
                "  millrace metadata dump data/server",
                "  millrace metadata dump data/server/millrace/metadata/log-a"
            })
    static final class Dump implements Callable<Integer> {
        private final Terminal terminal;

        @Parameters(
                paramLabel = "PATH",
                description = "The folder in log.dirs, its metadata folder, or a file in that.")
        private Path path = Path.of("");

        Dump(Terminal terminal) {
            this.terminal = terminal;
        }

        @Override
        public Integer call() throws IOException {
            var out = new BufferedOutputStream(terminal.out());
            var listing = new MetadataListing(out);
            int code = Main.MISUSED;
            try {
                read(new StoredLog(new RealDisk(), listing));
                code = listing.flaws().isEmpty() ? 0 : Main.FAILED;
            } catch (IOException e) {
                if (Terminal.isClosedPipe(e)) {
                    throw e;
                }
                terminal.report(Main.describe(e));
            }
            out.flush();
            listing.flaws().forEach(terminal::report);
            return code;
        }

        private void read(StoredLog stored) throws IOException {
            Path real = path.toRealPath();
            if (Files.isRegularFile(real)) {
                stored.readFile(real);
                return;
            }
            for (Path folder :
                    List.of(DataFolder.metadataIn(DataFolder.pathIn(real)), DataFolder.metadataIn(real), real)) {
                if (stored.isIn(folder)) {
                    stored.readFolder(folder);
                    return;
                }
            }
            throw new IOException(path + " holds no metadata log; give the folder that log.dirs names");
        }
    }
}
