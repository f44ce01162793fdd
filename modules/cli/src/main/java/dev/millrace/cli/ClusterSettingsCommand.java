package dev.millrace.cli;

import dev.millrace.client.Admin;
import dev.millrace.client.Millrace;
import dev.millrace.client.SettingChange;
import dev.millrace.metadata.NearestName;
import dev.millrace.metadata.settings.CoarseUnit;
import dev.millrace.metadata.settings.Holder;
import dev.millrace.proto.v1.Setting;
import dev.millrace.runtime.Text;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace cluster settings}. */
@Command(
        name = "settings",
        header = "Show or change the settings of the cluster, or of one broker.",
        description = "The cluster's hold for every topic and broker that does not set its own. A change takes effect "
                + "at once, and outlasts restarts. What is unset follows the nodes' files, or else the default.",
        footerHeading = Main.EXAMPLES,
        footer = {
            "  millrace cluster settings",
            "  millrace cluster settings retention.ms",
            "  millrace cluster settings --set max.message.bytes=4194304",
            "  millrace cluster settings --broker 2 --set log.scrub.bytes.per.second=0"
        })
final class ClusterSettingsCommand extends ClientCommand {
    @Parameters(paramLabel = "NAME", arity = "0..1", description = "Explain this setting, with each of its values.")
    private @Nullable String name;

    @Option(names = "--broker", paramLabel = "ID", description = "This broker's settings, in place of the cluster's.")
    private @Nullable Integer broker;

    @Mixin
    private final SettingOptions changes = new SettingOptions();

    ClusterSettingsCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        if (changes.isEmpty() ? changes.dryRun : name != null) {
            throw new Misuse("Give a setting's name to explain it, or changes such as --set NAME=VALUE.");
        }
        try (Millrace client = cluster.connect()) {
            Admin admin = client.admin();
            if (!changes.isEmpty()) {
                terminal.println(alter(admin));
            } else if (name != null) {
                terminal.println(SettingOptions.explain(find(name, settings(admin))));
            } else {
                terminal.println(SettingOptions.table(settings(admin)).toString());
            }
        }
    }

    private String alter(Admin admin) {
        SettingChange change = changes.change();
        (broker == null ? admin.alterClusterSettings(change) : admin.alterBrokerSettings(broker, change)).await();
        return changes.dryRun
                ? SettingOptions.VALID
                : "Altered " + owner() + " settings.\n\n" + changes.changedAmong(settings(admin));
    }

    private List<Setting> settings(Admin admin) {
        return (broker == null ? admin.clusterSettings() : admin.brokerSettings(broker)).await();
    }

    private Setting find(String wanted, List<Setting> settings) {
        List<String> names = settings.stream().map(Setting::getName).toList();
        String hint = broker == null && Holder.find(wanted).isPresent()
                ? Holder.find(wanted)
                        .flatMap(CoarseUnit::finerThan)
                        .map(fine -> "; see " + fine.brokerName() + ", which it gives")
                        .orElse("; give --broker to see a broker's")
                : NearestName.hint(wanted.toLowerCase(Locale.ROOT), names);
        return settings.stream()
                .filter(setting -> SettingOptions.isCalled(setting, wanted))
                .findFirst()
                .orElseThrow(() -> new Misuse(Text.quote(wanted) + " is none of " + owner() + " settings" + hint));
    }

    private String owner() {
        return broker == null ? "the cluster's" : "broker " + broker + "'s";
    }
}
