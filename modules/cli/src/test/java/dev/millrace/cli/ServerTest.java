package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.metadata.settings.DefaultPorts;
import dev.millrace.proto.Address;
import dev.millrace.server.PortUnavailable;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real nodes, from the outside: ports, probes, stopping and starting. */
class ServerTest {
    @TempDir
    Path folder;

    @Test
    void aNodeWithoutAQuorumIsHealthyButNotReadyAndKeepsClientsOut() throws IOException {
        try (LocalCluster cluster = LocalCluster.onFreePorts(3, folder, TestCluster.SETTINGS)) {
            cluster.start(List.of(1), cause -> {});

            assertThat(status(cluster.address(DefaultPorts.HTTP, 1), "/healthz"))
                    .isEqualTo(200);
            assertThat(status(cluster.address(DefaultPorts.HTTP, 1), "/readyz")).isEqualTo(503);
            assertThat(isOpen(cluster.address(DefaultPorts.PEER, 1))).isTrue();
            assertThat(isOpen(cluster.address(DefaultPorts.KAFKA, 1))).isFalse();
            assertThat(isOpen(cluster.address(DefaultPorts.GRPC, 1))).isFalse();
            assertThatThrownBy(() -> cluster.awaitReady(Duration.ZERO)).hasMessageContaining("did not get ready");
        }
    }

    @Test
    void aStoppedNodeLetsGoOfItsPortsAndItsFolderAndStartsAgain() throws IOException {
        try (TestCluster cluster = TestCluster.start(1)) {
            List<Address> ports = List.of(cluster.kafkaAddress(1), cluster.grpcAddress(1), cluster.httpAddress(1));
            assertThat(ports).allMatch(ServerTest::isOpen);

            cluster.stopNode(1);
            assertThat(ports).noneMatch(ServerTest::isOpen);

            cluster.startNode(1);
            assertThat(status(cluster.httpAddress(1), "/readyz")).isEqualTo(200);
            assertThat(status(cluster.httpAddress(1), "/metrics")).isEqualTo(200);
        }
    }

    @Test
    void aTakenClientPortFailsTheStartBeforeAnythingIsWritten() throws IOException {
        LocalCluster cluster = LocalCluster.onFreePorts(3, folder, TestCluster.SETTINGS);
        Address grpc = cluster.address(DefaultPorts.GRPC, 1);
        try (ServerSocket taken = new ServerSocket(grpc.port(), 1, InetAddress.getLoopbackAddress())) {
            assertThatThrownBy(() -> cluster.start(List.of(1), cause -> {}))
                    .isInstanceOf(PortUnavailable.class)
                    .hasMessageContaining(taken.getLocalPort() + " for gRPC");
        }
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void aFolderInUseFailsTheStartAndLeavesNoPortOpen() throws IOException {
        String inUse = TestCluster.shared().dataFolder(1).toString();
        LocalCluster cluster = LocalCluster.onFreePorts(1, folder, Map.of("log.dirs", inUse));

        assertThatThrownBy(() -> cluster.start(List.of(1), cause -> {}))
                .isInstanceOf(IOException.class)
                .hasMessageContaining(inUse);
        assertThat(isOpen(cluster.address(DefaultPorts.HTTP, 1))).isFalse();
        assertThat(isOpen(cluster.address(DefaultPorts.PEER, 1))).isFalse();
    }

    private static int status(Address http, String path) throws IOException {
        HttpURLConnection connection =
                (HttpURLConnection) URI.create("http://" + http + path).toURL().openConnection(Proxy.NO_PROXY);
        try {
            return connection.getResponseCode();
        } finally {
            connection.disconnect();
        }
    }

    private static boolean isOpen(Address address) {
        try (Socket socket = new Socket(address.host(), address.port())) {
            return socket.isConnected();
        } catch (IOException e) {
            return false;
        }
    }
}
