package dev.millrace.cli;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;

/** While this is open, Ctrl-C and SIGTERM ask the command to stop, and the JVM stays until it is closed. */
final class StopSignal implements AutoCloseable {
    private final CountDownLatch closed = new CountDownLatch(1);
    private final Thread hook;

    /** If the command takes longer than {@code patience} to stop, {@code onGivingUp} runs and the JVM ends. */
    StopSignal(Runnable stop, Duration patience, Runnable onGivingUp) {
        hook = new Thread(
                () -> {
                    stop.run();
                    if (!Uninterruptibles.awaitUninterruptibly(closed, patience)) {
                        onGivingUp.run();
                    }
                },
                "stop");
        Runtime.getRuntime().addShutdownHook(hook);
    }

    @Override
    public void close() {
        closed.countDown();
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException e) {
            // It is running.
        }
    }
}
