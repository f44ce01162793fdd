package dev.millrace.cli;

import dev.millrace.client.Admin;
import dev.millrace.client.Millrace;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code millrace cluster settings}. */
@Command(
        name = "settings",
        header = "Show or change the cluster's values of topic settings.",
        description =
                "They hold for every topic that does not set its own. A change takes effect at once, and outlasts "
                        + "restarts. What is unset follows the controller's file, or else the default.",
        footerHeading = Main.EXAMPLES,
        footer = {"  millrace cluster settings", "  millrace cluster settings --set max.message.bytes=4194304"})
final class ClusterSettingsCommand extends ClientCommand {
    @Mixin
    private final SettingOptions changes = new SettingOptions();

    ClusterSettingsCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        try (Millrace client = cluster.connect()) {
            Admin admin = client.admin();
            if (changes.isEmpty()) {
                terminal.println(
                        SettingOptions.table(admin.clusterSettings().await()).toString());
            } else {
                admin.alterClusterSettings(changes.set, changes.unset).await();
                terminal.println("Altered the cluster's settings.\n\n"
                        + changes.changedAmong(admin.clusterSettings().await()));
            }
        }
    }
}
