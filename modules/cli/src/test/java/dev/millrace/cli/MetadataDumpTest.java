package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Each test has a copy of what one node left: a snapshot with one topic, and a log with another. */
@Timeout(120)
class MetadataDumpTest {
    private static final List<String> FILES = List.of("log-a", "log-b", "snapshot-a", "snapshot-b");
    private static final Map<String, byte[]> STORED = new TreeMap<>();
    private static final String LATE_TOPIC =
            "\\{\"kind\":\"topic_created\",\"offset\":\\d+,\"term\":\\d+,\"committed\":\\w+,\"value\":"
                    + "\\{\"topic_id\":\"[0-9a-f-]{36}\",\"name\":\"late\",\"settings\":\\{\"retention.ms\":\"5\"}}}\n";

    @TempDir
    Path folder;

    @BeforeAll
    static void runANode() throws IOException {
        Map<String, String> settings =
                Map.of("metadata.log.max.record.bytes.between.snapshots", "4000", "broker.rack", "a\"b\\\u001b");
        try (TestCluster cluster = TestCluster.start(1, settings)) {
            Map<String, String> server = Map.of("MILLRACE_SERVER", cluster.grpcBootstrap());
            String large = "leader.replication.throttled.replicas="
                    + IntStream.range(0, 1000).mapToObj(n -> n + ":1").collect(Collectors.joining(","));
            Run.of(server, "", "topic", "create", "early", "--set", large).succeeded();
            Run.of(server, "", "topic", "create", "late", "--set", "retention.ms=5")
                    .succeeded();
            cluster.stopNode(1);
            for (String name : FILES) {
                STORED.put(name, Files.readAllBytes(cluster.dataFolder(1).resolve("millrace/metadata/" + name)));
            }
        }
    }

    @BeforeEach
    void copyTheFiles() throws IOException {
        Files.createDirectories(folder.resolve("millrace/metadata"));
        for (String name : FILES) {
            Files.write(file(name), STORED.get(name));
        }
    }

    @Test
    void theSnapshotAndThenTheLogArePrintedAndNothingIsChanged() {
        String out = dump(folder).succeeded();

        assertThat(out)
                .startsWith("{\"kind\":\"snapshot\",\"end\":")
                .containsPattern("\"topic_created\",\"in_snapshot\":true,.*\"name\":\"early\"")
                .containsOnlyOnce("\"rack\":\"a\\\"b\\\\\\u001b\"")
                .contains("\n{\"kind\":\"log\",\"start\":")
                .containsPattern(LATE_TOPIC);
        assertThat(dump(folder.resolve("millrace/metadata")).succeeded()).isEqualTo(out);
        assertThat(dump(file("snapshot-b")).succeeded() + dump(file("log-b")).succeeded())
                .isEqualTo(out);
        assertThat(FILES).allSatisfy(name -> assertThat(file(name)).hasBinaryContent(STORED.get(name)));
    }

    @Test
    void aDamagedCopyIsNamedAndItsTwinIsRead() throws IOException {
        String whole = dump(folder).succeeded();
        flip("log-a", 4096 + 20);

        Run run = dump(folder);

        run.failed(Main.FAILED, "log-a is damaged at byte 4096");
        assertThat(run.out()).isEqualTo(whole);
    }

    @Test
    void withNoWholeSnapshotTheLogIsStillPrinted() throws IOException {
        flip("snapshot-a", 50);
        Files.write(file("snapshot-b"), Arrays.copyOf(STORED.get("snapshot-b"), 50));

        Run run = dump(folder);

        assertThat(run.exitCode()).isEqualTo(Main.FAILED);
        assertThat(run.err())
                .hasLineCount(3)
                .contains("snapshot-a is damaged", "snapshot-b is damaged", "no whole snapshot");
        assertThat(run.out()).containsPattern(LATE_TOPIC);
    }

    @Test
    void aWrongPathGetsOneLine() throws IOException {
        dump(folder.resolve("absent")).failed(Main.MISUSED, "No such file");
        dump(Files.createDirectory(folder.resolve("other"))).failed(Main.MISUSED, "holds no metadata log");
        dump(Files.writeString(folder.resolve("text"), "hello")).failed(Main.MISUSED, "does not begin as");
        dump(Files.writeString(folder.resolve("empty"), "")).failed(Main.MISUSED, "does not begin as");
    }

    private Path file(String name) {
        return folder.resolve("millrace/metadata").resolve(name);
    }

    private void flip(String name, int position) throws IOException {
        byte[] bytes = STORED.get(name).clone();
        bytes[position] = (byte) ~bytes[position];
        Files.write(file(name), bytes);
    }

    private static Run dump(Path path) {
        return Run.of(Map.of(), "", "metadata", "dump", path.toString());
    }
}
