package dev.millrace.cli;

import dev.millrace.client.Millrace;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code millrace topic alter}. */
@Command(
        name = "alter",
        header = "Change a topic's settings.",
        description = "All the changes take effect at once, or none does. What is unset follows the cluster's value.",
        footerHeading = Main.EXAMPLES,
        footer = {
            "  millrace topic alter orders --set max.message.bytes=4194304",
            "  millrace topic alter clicks --unset durability",
            "  millrace topic alter prices --append cleanup.policy=compact --dry-run"
        })
final class TopicAlterCommand extends ClientCommand {
    @Parameters(paramLabel = "TOPIC", description = "The topic's name.")
    private String name = "";

    @Mixin
    private final SettingOptions changes = new SettingOptions();

    TopicAlterCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        if (changes.isEmpty()) {
            throw new Misuse("There is nothing to change. Give --set, --unset, --append or --subtract.");
        }
        try (Millrace client = cluster.connect()) {
            client.admin().alterTopic(name, changes.change()).await();
            if (changes.dryRun) {
                terminal.println(SettingOptions.VALID);
                return;
            }
            terminal.println("Altered " + name + ".\n\n"
                    + changes.changedAmong(
                            client.admin().describeTopic(name).await().getSettingsList()));
        }
    }
}
