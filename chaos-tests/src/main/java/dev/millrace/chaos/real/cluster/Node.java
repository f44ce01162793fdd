package dev.millrace.chaos.real.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.chaos.report.Findings;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One node's process, supervised as Kubernetes would: it is started again when it exits, or when {@code /healthz} has
 * failed for long. Either is a finding, unless a fault excuses it.
 */
public final class Node implements AutoCloseable {
    private static final long PATROL_MS = 1_000;
    private static final long UNHEALTHY_MS_MAX = 30_000;
    private static final int PROBE_TIMEOUT_MS = 1_000;
    private static final long EXIT_SECONDS_MAX = 60;
    private static final int LOG_TAIL_BYTES = 4_000;

    private final int id;
    private final Wiring.Ports ports;
    private final Volume volume;
    private final Path log;
    private final ProcessBuilder command;
    private final NodeApi api;
    private final RunClock clock;
    private final Findings findings;

    /** Launches too: a process is tethered to the thread that starts it. */
    private final ScheduledExecutorService supervisor = Executors.newSingleThreadScheduledExecutor();

    private volatile @Nullable Process process;
    private volatile long healthyAtMs;
    private volatile boolean excused;
    private boolean supervised;

    @SuppressWarnings("FutureReturnValueIgnored") // The patrol reports its own failures.
    Node(int id, Wiring wiring, Volume volume, Path log, RunClock clock, Findings findings) {
        this.id = id;
        this.ports = wiring.ports(id);
        this.volume = volume;
        this.log = log;
        this.command = NodeCommand.of(id, wiring, volume, log);
        this.api = new NodeApi(ports.grpc());
        this.clock = clock;
        this.findings = findings;
        supervisor.scheduleWithFixedDelay(this::patrol, PATROL_MS, PATROL_MS, TimeUnit.MILLISECONDS);
    }

    public int id() {
        return id;
    }

    public Wiring.Ports ports() {
        return ports;
    }

    public Volume volume() {
        return volume;
    }

    /** Only in a cluster that has loop disks. */
    public LoopDisk disk() {
        return (LoopDisk) volume;
    }

    /** The node's own folder on its volume. */
    public Path dataFolder() {
        return volume.path().resolve("millrace");
    }

    public StoredLog log(String topicId, int partition) {
        return new StoredLog(dataFolder().resolve("logs").resolve(topicId + "-" + partition));
    }

    public NodeApi api() {
        return api;
    }

    /** Returns once there is a process. Does nothing if the node is meant to be up already. */
    public void start() {
        CompletableFuture.runAsync(this::launchIfDown, supervisor).join();
    }

    /** While set, the node may exit or turn unhealthy. */
    public void excuse(boolean isExcused) {
        excused = isExcused;
    }

    public boolean isReady() {
        return answers("/readyz");
    }

    /** What the node logged last. */
    public List<String> logTail() {
        try (RandomAccessFile file = new RandomAccessFile(log.toFile(), "r")) {
            byte[] tail = new byte[(int) Math.min(file.length(), LOG_TAIL_BYTES)];
            file.seek(file.length() - tail.length);
            file.readFully(tail);
            return new String(tail, UTF_8)
                    .lines()
                    .skip(tail.length < LOG_TAIL_BYTES ? 0 : 1)
                    .toList();
        } catch (IOException e) {
            return List.of("cannot read " + log + ": " + e.getMessage());
        }
    }

    @Override
    public void close() {
        try (Teardown teardown = new Teardown()) {
            teardown.later(supervisor::shutdown);
            teardown.add(api);
            if (process != null) {
                release().destroyForcibly();
                if (volume instanceof LoopDisk disk) {
                    disk.resume(); // A process that waits for a stalled disk cannot die.
                }
                awaitExit();
            }
        }
    }

    @Override
    public String toString() {
        return "node " + id;
    }

    /** Ends supervision until the next {@link #start}, for a caller that is about to end the process. */
    synchronized Process release() {
        checkAlive();
        supervised = false;
        return process();
    }

    Process process() {
        return requireNonNull(process);
    }

    void awaitExit() {
        Process ending = process();
        ending.onExit()
                .completeOnTimeout(ending, EXIT_SECONDS_MAX, TimeUnit.SECONDS)
                .join();
        if (ending.isAlive()) {
            throw new IllegalStateException(this + ", process " + ending.pid() + ", does not die");
        }
    }

    private synchronized void launchIfDown() {
        if (!supervised) {
            launch();
            supervised = true;
        }
    }

    private void launch() {
        try {
            process = command.start();
            healthyAtMs = clock.nowMs();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void patrol() {
        try {
            if (answers("/healthz")) {
                healthyAtMs = clock.nowMs();
            }
            restartIfNeeded();
        } catch (RuntimeException e) {
            findings.suiteFailed(e);
        }
    }

    private synchronized void restartIfNeeded() {
        if (!supervised || clock.isCancelled()) {
            return;
        }
        if (!checkAlive()) {
            launch();
        } else if (clock.nowMs() - healthyAtMs > UNHEALTHY_MS_MAX) {
            complain("failed /healthz for " + UNHEALTHY_MS_MAX / 1_000 + " s");
            healthyAtMs = clock.nowMs();
            process().destroyForcibly();
        }
    }

    private boolean checkAlive() {
        boolean alive = process().isAlive();
        if (supervised && !alive) {
            complain("exited with code " + process().exitValue());
        }
        return alive;
    }

    private void complain(String what) {
        if (!excused && !clock.isCancelled()) {
            findings.add(this + " " + what + ", which no fault explains", logTail());
        }
    }

    private boolean answers(String path) {
        try {
            HttpURLConnection request = (HttpURLConnection)
                    URI.create("http://" + ports.http() + path).toURL().openConnection(Proxy.NO_PROXY);
            try {
                request.setConnectTimeout(PROBE_TIMEOUT_MS);
                request.setReadTimeout(PROBE_TIMEOUT_MS);
                return request.getResponseCode() == HttpURLConnection.HTTP_OK;
            } finally {
                request.disconnect();
            }
        } catch (IOException e) {
            return false;
        }
    }
}
