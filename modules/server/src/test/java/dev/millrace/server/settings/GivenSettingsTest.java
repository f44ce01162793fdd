package dev.millrace.server.settings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.metadata.settings.Setting;
import dev.millrace.metadata.settings.Settings;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GivenSettingsTest {
    @TempDir
    Path folder;

    @Test
    void variablesOverrideTheFileAndOptionsOverrideBoth() throws IOException {
        GivenSettings given = file("node.id=1\nnum.partitions=1\nbroker.rack=a\n".getBytes(UTF_8))
                .environment(Map.of("MILLRACE_NUM_PARTITIONS", "2", "MILLRACE_BROKER_RACK", "b"))
                .values(Map.of("broker.rack", "c"), "--set");

        assertThat(given.byName())
                .isEqualTo(Map.of(
                        "node.id", new GivenSettings.Given("1", "node.properties"),
                        "num.partitions", new GivenSettings.Given("2", "MILLRACE_NUM_PARTITIONS"),
                        "broker.rack", new GivenSettings.Given("c", "--set")));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "PATH",
                "MILLRACE_HOME",
                "MILLRACE_JAVA_OPTS",
                "MILLRACE_SERVER",
                "MILLRACE_PORT",
                "MILLRACE_SERVICE_HOST",
                "MILLRACE_SERVICE_PORT",
                "MILLRACE_SERVICE_PORT_GRPC",
                "MILLRACE_PORT_9092_TCP",
                "MILLRACE_PORT_9092_TCP_ADDR",
                "MILLRACE_KAFKA_0_PORT_9092_TCP_PROTO"
            })
    void variablesOfTheLauncherAndOfKubernetesAreNotSettings(String variable) {
        assertThat(new GivenSettings().environment(Map.of(variable, "x")).byName())
                .isEmpty();
    }

    @Test
    void everySettingCanBeGivenAsAVariable() {
        for (Setting<?> setting : Settings.ALL) {
            String variable =
                    "MILLRACE_" + setting.brokerName().toUpperCase(Locale.ROOT).replace('.', '_');
            assertThat(new GivenSettings().environment(Map.of(variable, "x")).byName())
                    .containsOnlyKeys(setting.brokerName());
        }
    }

    @Test
    void aFileIsReadAsAWindowsEditorSavesIt() throws IOException {
        GivenSettings given = file("\uFEFFnode.id = 7 \t\r\n\r\n# note\r\nbroker.rack: Zürich".getBytes(UTF_8));

        assertThat(values(given)).isEqualTo(Map.of("node.id", "7", "broker.rack", "Zürich"));
    }

    @Test
    void latin1DoesNoHarmInACommentAndIsRefusedInAValue() throws IOException {
        assertThat(values(file("# Zürich\nnode.id=7".getBytes(StandardCharsets.ISO_8859_1))))
                .isEqualTo(Map.of("node.id", "7"));

        GivenSettings inValue = file("log.dirs=/Zürich".getBytes(StandardCharsets.ISO_8859_1));
        assertThatThrownBy(() -> ServerSettings.from(inValue)).hasMessageContainingAll("log.dirs", "UTF-8");
    }

    @Test
    void aFileThatCannotBeReadIsNamedWithTheReason() {
        assertThatThrownBy(() -> file("node.id=7".getBytes(StandardCharsets.UTF_16)))
                .hasMessageContainingAll("node.properties", "not UTF-8");
        assertThatThrownBy(() -> file("log.dirs=C:\\users".getBytes(UTF_8))).hasMessageContaining("backslash");
        assertThatThrownBy(() -> new GivenSettings().file(folder.resolve("absent")))
                .hasMessageContainingAll("absent", "no such file");
        assertThatThrownBy(() -> new GivenSettings().file(folder)).isInstanceOf(InvalidSettings.class);
    }

    @Test
    void olderNamesYieldWithinASourceAndOverrideAcrossSources() {
        GivenSettings given = new GivenSettings()
                .values(Map.of("log.dir", "a", "log.dirs", "b", "node.id", "1"), "file")
                .values(Map.of("broker.id", "2"), "--set");

        assertThat(values(given)).isEqualTo(Map.of("log.dirs", "b", "node.id", "2"));
    }

    private GivenSettings file(byte[] bytes) throws IOException {
        return new GivenSettings().file(Files.write(folder.resolve("node.properties"), bytes));
    }

    private static Map<String, String> values(GivenSettings given) {
        return given.byName().entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, entry -> entry.getValue().value()));
    }
}
