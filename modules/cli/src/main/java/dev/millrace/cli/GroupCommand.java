package dev.millrace.cli;

import picocli.CommandLine;
import picocli.CommandLine.Command;

/** {@code millrace group}, which only groups its subcommands. */
@Command(
        name = "group",
        header = "List, describe, move and delete consumer groups.",
        synopsisSubcommandLabel = "COMMAND")
final class GroupCommand {
    private GroupCommand() {}

    static CommandLine withSubcommands(Terminal terminal) {
        return new CommandLine(new GroupCommand())
                .addSubcommand(new GroupListCommand(terminal))
                .addSubcommand(new GroupDescribeCommand(terminal))
                .addSubcommand(new GroupSeekCommand(terminal))
                .addSubcommand(new GroupDeleteCommand(terminal));
    }
}
