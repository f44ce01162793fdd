package dev.millrace.grpc;

import io.grpc.Status;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** One method's meters. */
final class MethodMeters {
    final Counter receivedBytes;
    final Counter sentBytes;

    private final MeterRegistry registry;
    private final String method;
    private final AtomicInteger open = new AtomicInteger();
    private final Map<Status.Code, Timer> durations = new EnumMap<>(Status.Code.class);

    MethodMeters(MeterRegistry registry, String method) {
        this.registry = registry;
        this.method = method;
        receivedBytes = registry.counter("millrace.grpc.received.bytes", "method", method);
        sentBytes = registry.counter("millrace.grpc.sent.bytes", "method", method);
        registry.gauge("millrace.grpc.open.calls", Tags.of("method", method), open);
    }

    void started() {
        open.incrementAndGet();
    }

    void ended(Status.Code status, long durationNanos) {
        open.decrementAndGet();
        durations
                .computeIfAbsent(
                        status, code -> registry.timer("millrace.grpc.calls", "method", method, "status", code.name()))
                .record(durationNanos, TimeUnit.NANOSECONDS);
    }
}
