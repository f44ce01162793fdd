package dev.millrace.cli;

import dev.millrace.client.Millrace;
import dev.millrace.proto.v1.GroupSummary;
import java.io.IOException;
import picocli.CommandLine.Command;

/** {@code millrace group list}. */
@Command(
        name = "list",
        header = "List the groups that have members or offsets.",
        footerHeading = Main.EXAMPLES,
        footer = "  millrace group list --server broker-1:9192")
final class GroupListCommand extends ClientCommand {
    GroupListCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        try (Millrace client = cluster.connect()) {
            Table table = new Table("GROUP", "STATE", "PROTOCOL", "MEMBERS");
            for (GroupSummary group : client.admin().listGroups().await()) {
                table.row(
                        group.getGroup(),
                        Words.lastOf(group.getState()),
                        Words.lastOf(group.getProtocol()),
                        group.getMemberCount());
            }
            terminal.println(table.toString());
        }
    }
}
