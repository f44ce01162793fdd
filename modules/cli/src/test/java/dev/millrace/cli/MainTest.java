package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.settings.DefaultPorts;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the command does before it needs a cluster. */
class MainTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "server",
                "dev",
                "topic create",
                "topic list",
                "topic describe",
                "topic delete",
                "group list",
                "group describe",
                "group seek",
                "group delete",
                "produce",
                "consume",
                "bench",
                "bench groups",
                "bench compaction"
            })
    void everyCommandHasHelpWithExamples(String command) {
        assertThat(run(command + " --help").succeeded())
                .contains("Usage: millrace " + command, "Examples:\n  ")
                .doesNotContain("${", "$$");
    }

    @Test
    void withNoArgumentsItListsTheCommands() {
        assertThat(Run.of(Map.of(), "").succeeded())
                .contains("  dev ", "  server ", "  topic ", "  produce ", "  consume ", "  bench ");
        assertThat(run("help topic create")).isEqualTo(run("topic create --help"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            consum t                      | Did you mean consume?
            frobnicate                    | Unknown command 'frobnicate'. See 'millrace --help'.
            consume t u                   | Unexpected argument 'u'
            topic                         | millrace topic --help
            topic create                  | TOPIC
            topic create t -p 0           | --partitions must be at least 1, not 0
            topic list --server nowhere   | host:port
            consume t --folow             | Did you mean --follow?
            consume t --from yesterday    | --from must be start, end or an offset
            consume t -g g -p 0           | --partition
            consume t -g g --from 7       | group seek
            group seek g                  | exactly one of --to, --by and --ago
            group seek g --to end --by 1  | exactly one of --to, --by and --ago
            group seek g --to 2026-03-01  | a time with its zone
            group seek g --ago 5          | such as 90s
            group seek g --to end -p 1    | --partition needs a --topic
            produce t --codec brotli      | --codec
            bench --size 3                | The record size must be from 20
            bench groups --members 9 -p 5 | The partition count must be from 10
            bench compaction --keys 0     | The number of keys must be from 1
            bench compaction --dir absent | --dir names no folder
            bench -s a:1 groups           | options after 'groups'
            dev --port 70000              | --port must be from 1 to 65000
            server --set node.id          | NAME=VALUE
            server --config no-such-file  | there is no such file
            """)
    void misuseGetsOneLineAndExitCode2(String command, String expected) {
        run(command).failed(Main.MISUSED, expected);
    }

    @Test
    void serverReportsEveryBadSettingWithItsSource() {
        Run run = Run.of(Map.of("MILLRACE_NUM_PARTITIONS", "many"), "", "server", "--set", "log.durabilty=synced");

        assertThat(run.exitCode()).isEqualTo(Main.MISUSED);
        assertThat(run.err().lines())
                .satisfiesExactly(
                        line -> assertThat(line).contains("(from --set)", "did you mean log.durability?"),
                        line -> assertThat(line).contains("'many' (from MILLRACE_NUM_PARTITIONS)"));
    }

    @Test
    void devSaysThatAPortIsTakenAndWritesNothing(@TempDir Path folder) throws IOException {
        int port = LocalCluster.onFreePorts(3, folder, Map.of())
                .address(DefaultPorts.KAFKA, 1)
                .port();
        try (ServerSocket taken = new ServerSocket(port + 2, 1, InetAddress.getLoopbackAddress())) {
            Run.of(Map.of(), "", "dev", "--port", Integer.toString(port), "--data", folder.toString())
                    .failed(Main.FAILED, ":" + taken.getLocalPort(), "--port");
        }
        assertThat(folder).isEmptyDirectory();
    }

    private static Run run(String command) {
        return Run.of(Map.of(), "", command.split(" ", -1));
    }
}
