package dev.millrace.cli;

import java.io.UncheckedIOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The life of a process that runs nodes: until a signal stops them, or a fatal error halts it. */
final class NodeProcess {
    private static final Logger LOG = LoggerFactory.getLogger(NodeProcess.class);

    private NodeProcess() {}

    /** For a fatal error that has been logged. No hook runs: the state in memory is not to be trusted. */
    static void halt(Throwable cause) {
        Runtime.getRuntime().halt(Main.FAILED);
    }

    /** Runs {@code stop} on SIGTERM or SIGINT. The exit code then says whether it went well, not which signal came. */
    static void stopOnSignal(Runnable stop) {
        Thread.setDefaultUncaughtExceptionHandler((thread, cause) -> {
            try {
                LOG.error("Thread {} died, so the process halts", thread.getName(), cause);
            } finally {
                halt(cause);
            }
        });
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stopAndHalt(stop), "stop"));
    }

    private static void stopAndHalt(Runnable stop) {
        try {
            stop.run();
            Runtime.getRuntime().halt(0);
        } catch (UncheckedIOException unclean) {
            LOG.error("{}", unclean.getMessage());
            halt(unclean);
        }
    }

    static int waitForSignal() throws InterruptedException {
        Thread.currentThread().join();
        return 0;
    }
}
