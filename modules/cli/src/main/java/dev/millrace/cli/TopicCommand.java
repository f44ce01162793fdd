package dev.millrace.cli;

import picocli.CommandLine;
import picocli.CommandLine.Command;

/** {@code millrace topic}, which only groups its subcommands. */
@Command(
        name = "topic",
        header = "Create, list, describe, alter, trim and delete topics.",
        synopsisSubcommandLabel = "COMMAND")
final class TopicCommand {
    private TopicCommand() {}

    static CommandLine withSubcommands(Terminal terminal) {
        return new CommandLine(new TopicCommand())
                .addSubcommand(new TopicCreateCommand(terminal))
                .addSubcommand(new TopicListCommand(terminal))
                .addSubcommand(new TopicDescribeCommand(terminal))
                .addSubcommand(new TopicAlterCommand(terminal))
                .addSubcommand(new TopicTrimCommand(terminal))
                .addSubcommand(new TopicDeleteCommand(terminal));
    }
}
