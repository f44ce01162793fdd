package dev.millrace.cli;

import dev.millrace.client.SettingChange;
import dev.millrace.proto.v1.Setting;
import dev.millrace.runtime.Text;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The options of the commands that change settings, and the way that those are shown. */
final class SettingOptions {
    static final String VALID = "The change is valid. Nothing was changed.";

    @Option(names = "--set", paramLabel = "NAME=VALUE", description = "See docs/settings.md. May be repeated.")
    private List<String> set = new ArrayList<>();

    @Option(names = "--unset", paramLabel = "NAME", description = "Take a setting's value back. May be repeated.")
    private List<String> unset = new ArrayList<>();

    @Option(names = "--append", paramLabel = "NAME=ITEMS", description = "Add to a list, such as cleanup.policy.")
    private List<String> append = new ArrayList<>();

    @Option(names = "--subtract", paramLabel = "NAME=ITEMS", description = "Take from a list.")
    private List<String> subtract = new ArrayList<>();

    @Option(names = "--dry-run", description = "Only have the cluster check the change.")
    boolean dryRun;

    static Table table(List<Setting> settings) {
        Table table = new Table("SETTING", "VALUE", "FROM");
        for (Setting setting : settings) {
            table.row(setting.getName(), shown(setting.getValue()), Words.lastOf(setting.getSource()) + why(setting));
        }
        return table;
    }

    /** All that is known of one setting. */
    static String explain(Setting setting) {
        Table layers = new Table("FROM", "NAME", "VALUE");
        setting.getLayersList()
                .forEach(
                        layer -> layers.row(Words.lastOf(layer.getSource()), layer.getName(), shown(layer.getValue())));
        return setting.getName() + ": " + setting.getHelp() + "\nIt takes " + setting.getAllowedValues() + ", and "
                + (setting.getReadOnly() ? "changes only with a restart" : "can change while the cluster runs")
                + (setting.getReason().isEmpty() ? "" : ".\nIts value is from the nodes' files" + why(setting))
                + ".\n\n" + layers;
    }

    /** Whether the setting goes by that name, here or on a node. */
    static boolean isCalled(Setting setting, String name) {
        return setting.getName().equals(name)
                || setting.getLayersList().stream()
                        .anyMatch(layer -> layer.getName().equals(name));
    }

    boolean isEmpty() {
        return names().findAny().isEmpty();
    }

    SettingChange change() {
        SettingChange change = dryRun ? SettingChange.NONE.validateOnly() : SettingChange.NONE;
        Set<String> seen = new HashSet<>();
        for (String pair : set) {
            if (!seen.add(nameIn(pair))) {
                throw new Misuse("--set names " + Text.quote(nameIn(pair)) + " more than once; choose one value");
            }
            change = change.set(nameIn(pair), valueIn(pair));
        }
        for (String name : unset) {
            change = change.unset(name);
        }
        for (String pair : append) {
            change = change.append(nameIn(pair), valueIn(pair));
        }
        for (String pair : subtract) {
            change = change.subtract(nameIn(pair), valueIn(pair));
        }
        return change;
    }

    /** Those of the settings that these options name. */
    Table changedAmong(List<Setting> settings) {
        return table(settings.stream()
                .filter(setting -> names().anyMatch(name -> isCalled(setting, name)))
                .toList());
    }

    private Stream<String> names() {
        Stream<String> pairs = Stream.of(set, append, subtract).flatMap(List::stream);
        return Stream.concat(pairs.map(SettingOptions::nameIn), unset.stream());
    }

    private static String nameIn(String pair) {
        if (!pair.contains("=")) {
            throw new Misuse("Write a change as NAME=VALUE, not as " + Text.quote(pair));
        }
        return pair.substring(0, pair.indexOf('='));
    }

    private static String valueIn(String pair) {
        return pair.substring(nameIn(pair).length() + 1);
    }

    private static String why(Setting setting) {
        return setting.getReason().isEmpty() ? "" : " (" + setting.getReason() + ")";
    }

    private static String shown(String value) {
        return value.isEmpty() ? Table.NONE : value;
    }
}
