package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.server.settings.DefaultPorts;
import java.io.BufferedReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** {@code millrace server} as a process of its own: its log, its signal and its exit code. */
@Timeout(120)
class ServerProcessTest {
    @Test
    void sigtermStopsANodeCleanlyWithExitCode0(@TempDir Path folder) throws Exception {
        LocalCluster free = LocalCluster.onFreePorts(1, folder, Map.of());
        Path file = Files.writeString(folder.resolve("node.properties"), """
                listeners=PLAINTEXT://%s,CONTROLLER://%s
                grpc.listener=%s
                http.listener=%s
                log.journal.bytes=8388608
                num.io.threads=8
                """.formatted(
                        free.addresses(DefaultPorts.KAFKA),
                        free.addresses(DefaultPorts.PEER),
                        free.addresses(DefaultPorts.GRPC),
                        free.addresses(DefaultPorts.HTTP)));
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process process = new ProcessBuilder(
                        java,
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Main.class.getName(),
                        "server",
                        "-c",
                        file.toString())
                .directory(folder.toFile())
                .start();
        try (BufferedReader log = process.errorReader(UTF_8)) {
            List<String> lines = new ArrayList<>();
            for (String line = log.readLine(); line != null; line = log.readLine()) {
                lines.add(line);
                if (line.contains("Node 1 is ready")) {
                    process.toHandle().destroy();
                }
            }

            assertThat(process.waitFor()).as(String.join("\n", lines)).isZero();
            assertThat(lines)
                    .anyMatch(line -> line.endsWith("no effect here: num.io.threads"))
                    .anyMatch(line -> line.endsWith("Node 1 has stopped"));
            assertThat(folder.resolve("data/server")).isNotEmptyDirectory();
        } finally {
            process.destroyForcibly();
        }
    }
}
