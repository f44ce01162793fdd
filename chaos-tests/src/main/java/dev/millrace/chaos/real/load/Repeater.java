package dev.millrace.chaos.real.load;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.millrace.chaos.report.Findings;
import dev.millrace.client.MillraceException;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.KafkaException;

/** A client's thread. An error that the client's library gives up on is a finding; any other is the suite's own fault. */
final class Repeater {
    private static final Duration END_MAX = Duration.ofSeconds(5);

    private final Thread thread;
    private volatile boolean stopped;

    /** Runs {@code step} again and again, then {@code atEnd}. */
    Repeater(String name, Findings findings, Runnable step, Runnable atEnd) {
        thread = new Thread(
                () -> {
                    try {
                        while (!stopped) {
                            step.run();
                        }
                    } catch (KafkaException | MillraceException e) {
                        if (!stopped) {
                            findings.add(name + " failed for good", List.of(e.toString()));
                        }
                    } finally {
                        atEnd.run();
                    }
                },
                name);
        thread.setUncaughtExceptionHandler((unused, e) -> findings.suiteFailed(e));
        thread.setDaemon(true);
    }

    void start() {
        thread.start();
    }

    /** The condition holds once the thread has ended. */
    BooleanSupplier stop() {
        stopped = true;
        return () -> !thread.isAlive();
    }

    void stopAndWait() {
        stopped = true;
        Uninterruptibles.joinUninterruptibly(thread, END_MAX);
    }
}
