package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.proto.v1.Setting;
import dev.millrace.proto.v1.SettingSource;
import java.util.List;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class SettingOptionsTest {
    @Test
    void twoValuesForOneSettingAreRefused() {
        assertThatThrownBy(options("--set", "retention.ms=1", "--set", "retention.ms=-1")::change)
                .isInstanceOf(Misuse.class)
                .hasMessageContaining("'retention.ms' more than once");
    }

    @Test
    void aChangeWithoutAValueIsRefused() {
        assertThatThrownBy(options("--append", "cleanup.policy")::change)
                .isInstanceOf(Misuse.class)
                .hasMessageContaining("NAME=VALUE");
    }

    @Test
    void aValueFromFilesSaysWhoseTheyAre() {
        Setting setting = Setting.newBuilder()
                .setName("num.partitions")
                .setValue("4")
                .setSource(SettingSource.SETTING_SOURCE_FILE)
                .setReason("nodes 2, 3")
                .build();

        assertThat(SettingOptions.table(List.of(setting)).toString()).contains("file (nodes 2, 3)");
        assertThat(SettingOptions.explain(setting)).contains("from the nodes' files (nodes 2, 3)");
    }

    private static SettingOptions options(String... arguments) {
        return CommandLine.populateCommand(new SettingOptions(), arguments);
    }
}
