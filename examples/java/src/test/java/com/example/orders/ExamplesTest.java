package com.example.orders;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cli.TestCluster;
import dev.millrace.client.Millrace;
import dev.millrace.proto.v1.PartitionLag;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Runs the examples as their users do: each a process, and without the optional Micrometer. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ExamplesTest {
    private final TestCluster cluster = TestCluster.start(1);
    private final List<Process> started = new ArrayList<>();

    @AfterEach
    void stop() {
        started.forEach(Process::destroyForcibly);
        cluster.close();
    }

    @Test
    void theConsumerGetsTheProducersOrdersAndSkipsWhatIsNotText() throws Exception {
        Process producer = start(ProduceOrders.class);
        assertThat(producer.inputReader(UTF_8).lines()).hasSize(10).allMatch(line -> line.startsWith("Wrote offset"));
        assertThat(producer.waitFor()).isZero();

        try (Millrace millrace = Millrace.connect(cluster.grpcBootstrap())) {
            millrace.producer().send("orders", null, new byte[] {(byte) 0xff}).join();

            Process consumer = start(ConsumeOrders.class);
            List<String> lines = consumer.inputReader(UTF_8).lines().limit(11).toList();
            consumer.toHandle().destroy();
            consumer.waitFor();

            assertThat(lines)
                    .containsAll(IntStream.range(0, 10)
                            .mapToObj(order -> "customer-" + order % 4 + ": order " + order)
                            .toList())
                    .anyMatch(line -> line.startsWith("Skipped: cannot deserialize the value at offset"));
            assertThat(millrace.admin().describeGroup("shipping").await().getPartitionsList().stream()
                            .mapToLong(PartitionLag::getOffset)
                            .sum())
                    .isEqualTo(11);
        }
    }

    private Process start(Class<?> example) throws IOException {
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> !entry.contains("micrometer") && !entry.contains("logback"))
                .collect(joining(File.pathSeparator));
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process process = new ProcessBuilder(
                        java, "-XX:TieredStopAtLevel=1", "-cp", classPath, example.getName(), cluster.grpcBootstrap())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        started.add(process);
        return process;
    }
}
