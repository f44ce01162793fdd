package dev.millrace.kafka;

import dev.millrace.runtime.Clock;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;

/** The count, the time and the errors of one API. */
final class ApiMeters {
    private final Api api;
    private final Clock clock;
    private final MeterRegistry registry;
    private final LongAdder requests = new LongAdder();
    private final LongAdder nanos = new LongAdder();
    private final Map<KafkaError, Counter> errors = new EnumMap<>(KafkaError.class);

    ApiMeters(Api api, Clock clock, MeterRegistry registry) {
        this.api = api;
        this.clock = clock;
        this.registry = registry;
        FunctionTimer.builder(
                        "millrace.kafka.requests",
                        this,
                        it -> it.requests.sum(),
                        it -> it.nanos.sum(),
                        TimeUnit.NANOSECONDS)
                .description("Requests answered, and the time from taking each up to having its answer")
                .tag("api", api.title)
                .register(registry);
    }

    long begin() {
        return clock.nanos();
    }

    void end(long startNanos) {
        requests.increment();
        nanos.add(clock.nanos() - startNanos);
    }

    void count(KafkaError error) {
        errors.computeIfAbsent(error, this::register).increment();
    }

    private Counter register(KafkaError error) {
        return Counter.builder("millrace.kafka.errors")
                .description("Errors in answers, one for each partition or topic that has one")
                .tags("api", api.title, "error", error.name())
                .register(registry);
    }
}
