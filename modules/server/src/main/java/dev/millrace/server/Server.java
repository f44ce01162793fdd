package dev.millrace.server;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.millrace.console.ConsoleServer;
import dev.millrace.runtime.Text;
import dev.millrace.runtime.real.NettyLoop;
import dev.millrace.runtime.real.RealDisk;
import dev.millrace.runtime.real.RocksStores;
import dev.millrace.runtime.real.TcpNetwork;
import dev.millrace.server.settings.ServerSettings;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A {@link Node} on the real runtime, with its front ends. Any number can run in one JVM. Safe for any thread. */
public final class Server implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Server.class);
    /** After the hand-over, for clients to get the answers that name the new leaders; the node lingers longer. */
    private static final Duration LAST_ANSWERS = Duration.ofMillis(150);

    private static final Duration STOP_STEP_MAX = Duration.ofSeconds(60);

    private final ServerSettings settings;
    private final Consumer<Throwable> onFatal;
    private final int nodeId;
    private final long startedNanos = System.nanoTime();
    private final PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final CompletableFuture<Node> opened = new CompletableFuture<>();
    private final CompletableFuture<Void> caughtUp = new CompletableFuture<>();
    private final CompletableFuture<Void> serving = new CompletableFuture<>();
    private final CompletableFuture<Void> handedOver = new CompletableFuture<>();
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();
    private final AtomicBoolean failed = new AtomicBoolean();
    private final NettyLoop loop;
    private final FrontEnds frontEnds;
    private @Nullable ConsoleServer console;
    private volatile boolean closing;

    private Server(ServerSettings settings, Consumer<Throwable> onFatal) {
        this.settings = settings;
        this.onFatal = onFatal;
        nodeId = settings.node().nodeId();
        loop = new NettyLoop("node-" + nodeId, this::fail);
        frontEnds = new FrontEnds(loop, settings);
    }

    /** As {@link #start(ServerSettings, Consumer)}; a fatal error is logged, and stops only this node. */
    public static Server start(ServerSettings settings) throws IOException {
        return start(settings, cause -> {});
    }

    /**
     * Opens the HTTP port, recovers the data folder and opens the peer port. The ports of clients open later, once the
     * node is ready.
     *
     * @param onFatal called once, after the cause is logged, if the running node cannot go on
     * @throws IOException if a port is taken, or the data folder cannot be used
     */
    public static Server start(ServerSettings settings, Consumer<Throwable> onFatal) throws IOException {
        PortUnavailable.check(settings);
        Server server = new Server(settings, onFatal);
        try {
            server.open();
        } catch (IOException | RuntimeException e) {
            server.release();
            throw e;
        }
        return server;
    }

    /**
     * Returns once every port is open. That takes a majority of the controllers.
     *
     * @throws IOException if the node fails or is closed first, or the time runs out
     */
    public void awaitReady(Duration timeout) throws IOException {
        await(serving, timeout, "get ready");
    }

    /** Whether the node has caught up, serves clients, and is neither stopping nor without its data folder. */
    public boolean isReady() {
        return serving.isDone()
                && !closing
                && !failed.get()
                && opened.join().isReady()
                && whyBroken().isEmpty();
    }

    /**
     * Hands leadership over, closes the ports and checkpoints the data. Blocks; a second call does nothing.
     *
     * @throws UncheckedIOException if the stop was not clean; the next start then recovers, as after a crash
     */
    @Override
    public synchronized void close() {
        if (closing) {
            return;
        }
        closing = true;
        try {
            if (!failed.get()) {
                stopNode();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        } finally {
            release();
        }
    }

    private void open() throws IOException {
        LOG.info(
                "Node {} is starting, with its data in {}",
                nodeId,
                Text.quote(settings.node().dataFolder().toString()));
        if (!settings.withoutEffect().isEmpty()) {
            LOG.warn("These Kafka settings have no effect here: {}", String.join(", ", settings.withoutEffect()));
        }
        console = ConsoleServer.start(
                settings.httpListener(), meters, this::runOnceRecovered, this::isReady, this::whyBroken);
        loop.execute(this::openNode);
        Thread opener = new Thread(this::openFrontEnds, "node-" + nodeId + "-start");
        opener.setDaemon(true);
        opener.start();
        await(opened, Duration.ofNanos(Long.MAX_VALUE), "recover");
    }

    private void openNode() {
        try {
            Node node =
                    Node.open(loop, new RealDisk(), new RocksStores(), new TcpNetwork(loop), settings.node(), meters);
            node.start(() -> caughtUp.complete(null));
            opened.complete(node);
        } catch (IOException e) {
            opened.completeExceptionally(e);
        }
    }

    private void openFrontEnds() {
        try {
            FrontEnds.loadClasses();
            caughtUp.join();
            if (frontEnds.open(opened.join())) {
                long tookMs = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startedNanos);
                LOG.info("Node {} is ready after {} ms, on {}", nodeId, tookMs, settings.ports());
                serving.complete(null);
            }
        } catch (CompletionException e) {
            LOG.debug("Node {} ended before it was ready", nodeId, e);
        } catch (IOException | ClassNotFoundException | RuntimeException e) {
            loop.fail(e);
        }
    }

    /** Recovery holds the loop, and must not look like a hang to a liveness probe. */
    private void runOnceRecovered(Runnable probe) {
        if (opened.isDone()) {
            loop.execute(probe);
        } else {
            probe.run();
        }
    }

    private Optional<String> whyBroken() {
        return opened.isDone() && !opened.isCompletedExceptionally()
                ? opened.join().whyBroken()
                : Optional.empty();
    }

    private void stopNode() throws IOException {
        loop.execute(() -> opened.join().stop(() -> handedOver.complete(null), () -> stopped.complete(null)));
        await(handedOver, STOP_STEP_MAX, "hand over");
        if (frontEnds.isOpen()) {
            Uninterruptibles.sleepUninterruptibly(LAST_ANSWERS);
        }
        frontEnds.close();
        await(stopped, STOP_STEP_MAX, "stop");
        Optional<String> why = whyBroken();
        if (why.isPresent()) {
            throw new IOException("Node " + nodeId + " did not stop cleanly: " + why.get());
        }
    }

    private void release() {
        abandonWaits(new IOException("Node " + nodeId + " was closed"));
        if (!failed.get()) {
            frontEnds.close();
        }
        if (console != null) {
            console.close();
        }
        loop.close();
        meters.close();
    }

    private void fail(Throwable cause) {
        if (failed.compareAndSet(false, true)) {
            LOG.error("Node {} cannot go on", nodeId, cause);
            onFatal.accept(cause);
            abandonWaits(new IOException("Node " + nodeId + " failed: " + cause, cause));
        }
    }

    private void abandonWaits(IOException why) {
        List.of(opened, caughtUp, serving, handedOver, stopped).forEach(step -> step.completeExceptionally(why));
    }

    private void await(CompletableFuture<?> step, Duration timeout, String toDo) throws IOException {
        try {
            Uninterruptibles.getUninterruptibly(step, timeout);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
        } catch (TimeoutException e) {
            throw new IOException("Node " + nodeId + " did not " + toDo + " within " + timeout.toMillis() + " ms", e);
        }
    }
}
