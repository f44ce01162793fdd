package dev.millrace.server.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.proto.Address;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files with the settings of the three that Kafka 4 ships. Nothing here opens a port. */
class KafkaFilesTest {
    private static final String COMMON = """
            controller.quorum.bootstrap.servers=localhost:9093
            controller.listener.names=CONTROLLER
            num.network.threads=3
            num.io.threads=8
            socket.send.buffer.bytes=102400
            socket.receive.buffer.bytes=102400
            socket.request.max.bytes=104857600
            log.dirs=/tmp/kraft-logs
            num.partitions=1
            num.recovery.threads.per.data.dir=2
            offsets.topic.replication.factor=1
            share.coordinator.state.topic.replication.factor=1
            share.coordinator.state.topic.min.isr=1
            transaction.state.log.replication.factor=1
            transaction.state.log.min.isr=1
            log.retention.hours=168
            log.segment.bytes=1073741824
            log.retention.check.interval.ms=300000
            """;
    private static final String FOR_CLIENTS = """
            inter.broker.listener.name=PLAINTEXT
            listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,\
            SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL
            """;
    private static final String SERVER = COMMON + FOR_CLIENTS + """
            process.roles=broker,controller
            node.id=1
            listeners=PLAINTEXT://:9092,CONTROLLER://:9093
            advertised.listeners=PLAINTEXT://localhost:9092,CONTROLLER://localhost:9093
            """;
    private static final String CONTROLLER = COMMON + """
            process.roles=controller
            node.id=1
            listeners=CONTROLLER://:9093
            advertised.listeners=CONTROLLER://localhost:9093
            """;
    private static final String BROKER = COMMON + FOR_CLIENTS + """
            process.roles=broker
            node.id=2
            listeners=PLAINTEXT://localhost:9092
            advertised.listeners=PLAINTEXT://localhost:9092
            """;

    @TempDir
    Path folder;

    @Test
    void theServersFileIsAClusterOfOneHoweverItWasSaved() throws IOException {
        ServerSettings shipped = read(SERVER);

        assertThat(shipped.node().raft().voters()).isEqualTo(Map.of(1, new Address("localhost", 9093)));
        assertThat(shipped.node().endpoints().kafka()).isEqualTo(Map.of("PLAINTEXT", new Address("localhost", 9092)));
        assertThat(shipped.node().controller().file())
                .containsAllEntriesOf(Map.of("retention.ms", "604800000", "segment.bytes", "1073741824"));
        assertThat(read("\uFEFF" + SERVER.replace("=", " = ").replace("\n", " \t\r\n")))
                .isEqualTo(shipped);
    }

    @Test
    void itMayNameTheMachineAndLeaveLocalhostAmongTheServers() throws IOException {
        ServerSettings edited = read(SERVER + "advertised.listeners=PLAINTEXT://db1:9092,CONTROLLER://db1:9093");

        assertThat(edited.node().raft().voters()).isEqualTo(Map.of(1, new Address("db1", 9093)));
    }

    @Test
    void theControllersFileIsAQuorumOfOne() throws IOException {
        assertThat(read(CONTROLLER).ports()).containsOnlyKeys("HTTP", "peers");
    }

    @Test
    void theBrokersFileIsToldTheTwoLinesThatItNeeds() throws IOException {
        assertThatThrownBy(() -> read(BROKER))
                .message()
                .hasLineCount(2)
                .contains("add CONTROLLER://host:port", "controller.quorum.voters instead", "'1@localhost:9093'");

        ServerSettings mended = read(BROKER + """
                controller.quorum.voters=1@localhost:9093
                listeners=PLAINTEXT://localhost:9092,CONTROLLER://localhost:9094
                """);
        assertThat(mended.node().endpoints().peer()).isEqualTo(new Address("localhost", 9094));
    }

    @Test
    void aFileForZooKeeperIsToldWhatToWriteInItsPlace() throws IOException {
        String rest = "broker.id=0\nlog.dirs=/tmp/kafka-logs\nlog.retention.hours=168\n";

        assertThatThrownBy(() -> read(rest + "zookeeper.connect=localhost:2181\nzookeeper.connection.timeout.ms=6000"))
                .message()
                .hasLineCount(2)
                .contains("For a cluster of one, remove this line", "controller.quorum.voters=1@host1:9093");
        assertThat(read(rest).node().nodeId()).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            log.retention.hours=2                                             | retention.ms      | 7200000
            log.retention.hours=2;log.retention.minutes=3                     | retention.ms      | 180000
            log.retention.hours=2;log.retention.minutes=3;log.retention.ms=4  | retention.ms      | 4
            log.retention.hours=2;log.retention.minutes=-1                    | retention.ms      | -1
            log.retention.hours=2147483647                                    | retention.ms      | 7730941129200000
            log.roll.hours=1                                                  | segment.ms        | 3600000
            log.roll.hours=1;log.roll.ms=5                                    | segment.ms        | 5
            log.roll.jitter.hours=1                                           | segment.jitter.ms | 3600000
            """)
    void theFinestUnitCounts(String lines, String name, String value) throws IOException {
        assertThat(read(lines.replace(';', '\n')).node().controller().file()).containsAllEntriesOf(Map.of(name, value));
    }

    private ServerSettings read(String text) throws IOException {
        return ServerSettings.from(
                new GivenSettings().file(Files.writeString(folder.resolve("server.properties"), text)));
    }
}
