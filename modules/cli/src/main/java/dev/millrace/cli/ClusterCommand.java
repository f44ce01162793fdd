package dev.millrace.cli;

import picocli.CommandLine;
import picocli.CommandLine.Command;

/** {@code millrace cluster}, which only groups its subcommands. */
@Command(
        name = "cluster",
        header = "Show brokers and their disks, change settings and elect leaders.",
        synopsisSubcommandLabel = "COMMAND")
final class ClusterCommand {
    private ClusterCommand() {}

    static CommandLine withSubcommands(Terminal terminal) {
        return new CommandLine(new ClusterCommand())
                .addSubcommand(new ClusterDescribeCommand(terminal))
                .addSubcommand(new ClusterLogDirsCommand(terminal))
                .addSubcommand(new ClusterSettingsCommand(terminal))
                .addSubcommand(new ClusterElectCommand(terminal));
    }
}
