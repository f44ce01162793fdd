package dev.millrace.cli;

import dev.millrace.proto.v1.Setting;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/** The options of the commands that change topic settings, and the way that those are shown. */
final class SettingOptions {
    @Option(
            names = "--set",
            paramLabel = "NAME=VALUE",
            description = "A topic setting; see docs/settings.md. May be repeated.")
    Map<String, String> set = new LinkedHashMap<>();

    @Option(names = "--unset", paramLabel = "NAME", description = "Take a setting's value back. May be repeated.")
    List<String> unset = new ArrayList<>();

    static Table table(List<Setting> settings) {
        Table table = new Table("SETTING", "VALUE", "FROM");
        for (Setting setting : settings) {
            table.row(setting.getName(), setting.getValue(), Words.lastOf(setting.getSource()));
        }
        return table;
    }

    boolean isEmpty() {
        return set.isEmpty() && unset.isEmpty();
    }

    /** Those of the settings that these options name. */
    Table changedAmong(List<Setting> settings) {
        return table(settings.stream()
                .filter(setting -> set.containsKey(setting.getName()) || unset.contains(setting.getName()))
                .toList());
    }
}
