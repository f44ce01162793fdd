package dev.millrace.cli;

import dev.millrace.client.Admin;
import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.client.TopicPartition;
import dev.millrace.runtime.Text;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace group delete}. */
@Command(
        name = "delete",
        header = "Delete a group, or its offsets in some topics.",
        description =
                "It cannot be undone. The group must have no members; or with --topic, none that subscribes to that topic.",
        footerHeading = Main.EXAMPLES,
        footer = {"  millrace group delete billing", "  millrace group delete billing --topic old-orders"})
final class GroupDeleteCommand extends ClientCommand {
    @Parameters(paramLabel = "GROUP", description = "The group's name.")
    private String name = "";

    @Mixin
    private final PartitionOptions chosen = new PartitionOptions();

    @Option(names = "--if-exists", description = "Succeed if there is nothing to delete.")
    private boolean mayBeAbsent;

    GroupDeleteCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        chosen.check();
        try (Millrace client = cluster.connect()) {
            terminal.println(chosen.topics.isEmpty() ? deleteGroup(client.admin()) : deleteOffsets(client.admin()));
        }
    }

    private String deleteGroup(Admin admin) {
        try {
            admin.deleteGroup(name).await();
            return "Deleted group " + Text.quote(name) + ".";
        } catch (MillraceException.UnknownGroup e) {
            return absent("There is no group " + Text.quote(name) + ".");
        }
    }

    private String deleteOffsets(Admin admin) {
        List<TopicPartition> partitions = admin.groupOffsets(name).await().keySet().stream()
                .filter(chosen::names)
                .toList();
        if (partitions.isEmpty()) {
            return absent("Group " + Text.quote(name) + " has no offset in those partitions.");
        }
        admin.deleteGroupOffsets(name, partitions).await();
        return "Deleted " + Words.count(partitions.size(), "offset") + " of group " + Text.quote(name) + ".";
    }

    private String absent(String message) {
        if (!mayBeAbsent) {
            throw new CommandFailure(message);
        }
        return message;
    }
}
