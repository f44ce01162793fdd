package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.Millrace;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Producer;
import dev.millrace.client.TopicSpec;
import dev.millrace.metadata.settings.DefaultPorts;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** {@code millrace server} as a process of its own: its log, its signal and its exit code. */
@Timeout(120)
class ServerProcessTest {
    @TempDir
    private Path folder;

    private final List<String> lines = new ArrayList<>();
    private String grpcAddress;
    private Process process;
    private BufferedReader log;

    @BeforeEach
    void start() throws IOException {
        LocalCluster free = LocalCluster.onFreePorts(1, folder, Map.of());
        grpcAddress = free.addresses(DefaultPorts.GRPC);
        Path file = Files.writeString(folder.resolve("node.properties"), """
                listeners=PLAINTEXT://%s,CONTROLLER://%s
                grpc.listener=%s
                http.listener=%s
                log.journal.bytes=8388608
                log.checkpoint.interval.ms=200
                num.io.threads=8
                """.formatted(
                        free.addresses(DefaultPorts.KAFKA),
                        free.addresses(DefaultPorts.PEER),
                        grpcAddress,
                        free.addresses(DefaultPorts.HTTP)));
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        process = new ProcessBuilder(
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
        log = process.errorReader(UTF_8);
        awaitLine("Node 1 is ready");
    }

    @AfterEach
    void end() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }

    @Test
    void sigtermStopsANodeCleanlyWithExitCode0() throws Exception {
        assertThat(terminate()).as("%s", lines).isZero();
        assertThat(lines)
                .anyMatch(line -> line.endsWith("no effect here: num.io.threads"))
                .anyMatch(line -> line.endsWith("Node 1 has stopped"));
        assertThat(folder.resolve("data/server")).isNotEmptyDirectory();
    }

    @Test
    void aNodeWhoseFolderWentOfflineStaysUpAndThenEndsWithExitCode1() throws Exception {
        Path logs = folder.resolve("data/server/millrace/logs");
        Files.deleteIfExists(logs);
        Files.createFile(logs); // No checkpoint can make a log's folder in this.
        try (Millrace client = Millrace.connect(grpcAddress);
                Producer producer = client.producer()) {
            client.admin().createTopic(TopicSpec.named("orders")).await();
            producer.send(NewRecord.of("orders", null, new byte[1])).get();
        }
        awaitLine("is offline");
        assertThat(process.isAlive()).isTrue();

        assertThat(terminate()).as("%s", lines).isEqualTo(1);
        assertThat(lines.get(lines.size() - 1)).contains("did not stop cleanly", "Check the disk");
    }

    private void awaitLine(String text) throws IOException {
        String line;
        do {
            line = log.readLine();
            assertThat(line).as("'%s' after %s", text, lines).isNotNull();
            lines.add(line);
        } while (!line.contains(text));
    }

    private int terminate() throws InterruptedException {
        process.toHandle().destroy();
        log.lines().forEach(lines::add);
        return process.waitFor();
    }
}
