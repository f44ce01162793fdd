package dev.millrace.client.internal.cluster;

import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells people what the client is waiting out, where that may need them. Each kind is told at a bounded rate. */
public final class Obstacles {
    /** Any wait is worth telling once it is longer than a change of leader takes. */
    public static final long PATIENCE_MS = 3_000;

    private static final Logger log = LoggerFactory.getLogger(Obstacles.class);
    private static final long REPEAT_MS = 30_000;

    private final Transport transport;
    private final Map<ErrorCode, Long> quietUntilMs = new EnumMap<>(ErrorCode.class);
    private Consumer<String> listener = message -> log.warn("{}", message);

    Obstacles(Transport transport) {
        this.transport = transport;
    }

    /** In place of the log. */
    public void tell(Consumer<String> other) {
        listener = other;
    }

    /** Whether a failure is worth telling at once. Others come with every change of leader, and pass. */
    public static boolean isSerious(Failure failure) {
        return failure.code() == ErrorCode.DISK_FULL || failure.code() == ErrorCode.STORAGE_ERROR;
    }

    /** {@code action} is what waits, such as "read". */
    public void report(String action, TopicPartition partition, Failure failure) {
        long nowMs = transport.nowMs();
        if (nowMs < quietUntilMs.getOrDefault(failure.code(), Long.MIN_VALUE)) {
            return;
        }
        quietUntilMs.put(failure.code(), nowMs + REPEAT_MS);
        try {
            listener.accept("Waiting to " + action + " " + partition + ": " + failure.message());
        } catch (RuntimeException e) {
            log.error("The listener for obstacles failed", e);
        }
    }
}
