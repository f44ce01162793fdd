package dev.millrace.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.proto.Address;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ConsoleServerTest {
    private final PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final AtomicReference<String> whyBroken = new AtomicReference<>();
    private final AtomicBoolean ready = new AtomicBoolean();
    private final AtomicBoolean stuck = new AtomicBoolean();
    private final Queue<Runnable> behindStuckLoop = new ConcurrentLinkedQueue<>();
    private Address address;
    private ConsoleServer console;

    @BeforeEach
    void start() throws IOException {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            address = new Address("127.0.0.1", free.getLocalPort());
        }
        console = ConsoleServer.start(
                address, meters, this::runOnLoop, ready::get, () -> Optional.ofNullable(whyBroken.get()));
    }

    @AfterEach
    void stop() {
        console.close();
    }

    @Test
    void metricsHoldTheNodesMetersAndTheJvms() throws IOException {
        meters.counter("millrace.things").increment(3);

        assertThat(ask("GET /metrics?any=thing"))
                .startsWith("HTTP/1.1 200")
                .contains(
                        "version=0.0.4",
                        "\nmillrace_things_total 3.0",
                        "\njvm_memory_used_bytes{",
                        "\nprocess_uptime_seconds ");
    }

    @Test
    void readinessFollowsTheNodeAndHealthDoesNotDependOnIt() throws IOException {
        assertThat(ask("GET /readyz")).startsWith("HTTP/1.1 503");
        assertThat(ask("GET /healthz")).startsWith("HTTP/1.1 200");

        ready.set(true);
        assertThat(ask("GET /readyz")).startsWith("HTTP/1.1 200").endsWith("ready\n");
        assertThat(ask("HEAD /readyz")).startsWith("HTTP/1.1 200").endsWith("\r\n\r\n");
    }

    @Test
    void bothProbesOfABrokenNodeFailWithTheReasonWhileMetersAreServed() throws IOException {
        ready.set(true);
        whyBroken.set("the data folder is offline");

        assertThat(ask("GET /healthz")).startsWith("HTTP/1.1 503").endsWith("the data folder is offline\n");
        assertThat(ask("GET /readyz")).startsWith("HTTP/1.1 503").endsWith("the data folder is offline\n");
        assertThat(ask("GET /metrics")).startsWith("HTTP/1.1 200");
    }

    @Test
    void aStuckLoopIsUnhealthyUntilItMovesAndGetsOneTaskOnly() throws IOException {
        stuck.set(true);
        assertThat(ask("GET /healthz")).startsWith("HTTP/1.1 503");
        assertThat(ask("GET /healthz")).startsWith("HTTP/1.1 503");
        assertThat(ask("GET /metrics")).startsWith("HTTP/1.1 200");
        assertThat(behindStuckLoop).hasSize(1);

        stuck.set(false);
        behindStuckLoop.remove().run();
        assertThat(ask("GET /healthz")).startsWith("HTTP/1.1 200");
    }

    @Test
    void badRequestsAreAnsweredAndHarmNobody() throws IOException {
        assertThat(ask("GET /")).startsWith("HTTP/1.1 404").contains("try /healthz, /metrics, /readyz");
        assertThat(ask("POST /metrics")).startsWith("HTTP/1.1 405");
        assertThat(ask("not a request at all")).startsWith("HTTP/1.1 400");
        assertThat(ask("GET /healthz")).startsWith("HTTP/1.1 200");
    }

    @Test
    void aTakenPortIsNamed() {
        assertThatThrownBy(() -> ConsoleServer.start(address, meters, Runnable::run, ready::get, Optional::empty))
                .isInstanceOf(IOException.class)
                .hasMessageContaining(address.toString());
    }

    private void runOnLoop(Runnable task) {
        if (stuck.get()) {
            behindStuckLoop.add(task);
        } else {
            task.run();
        }
    }

    private String ask(String request) throws IOException {
        try (Socket socket = new Socket(address.host(), address.port())) {
            socket.setSoTimeout(30_000);
            socket.getOutputStream().write((request + " HTTP/1.1\r\nHost: test\r\n\r\n").getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }
}
