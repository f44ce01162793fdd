package dev.millrace.grpc;

import dev.millrace.runtime.Loop;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/** Bounds the bytes of produce requests that have been read and not answered. Past that, flow control slows clients. */
final class Intake {
    static final long UNANSWERED_BYTES_MAX = 64 << 20;

    private final Loop loop;
    private final AtomicLong unansweredBytes = new AtomicLong();
    private final Set<Call<?>> waiting = new LinkedHashSet<>();
    private boolean resumeDue;

    Intake(Loop loop, MeterRegistry meters) {
        this.loop = loop;
        meters.gauge("millrace.grpc.unanswered.bytes", unansweredBytes);
    }

    /** Reads the call's next request when there is room, and its turn has come. */
    void admit(Call<?> call) {
        if (waiting.isEmpty() && hasRoom()) {
            call.readRequest();
        } else {
            waiting.add(call);
        }
    }

    void forget(Call<?> call) {
        waiting.remove(call);
    }

    void take(long bytes) {
        unansweredBytes.addAndGet(bytes);
    }

    void giveBack(long bytes) {
        unansweredBytes.addAndGet(-bytes);
        if (!waiting.isEmpty() && !resumeDue) {
            // Later, since this is inside an answer from the logs, and a request may arrive inside readRequest.
            resumeDue = true;
            loop.execute(this::resume);
        }
    }

    private void resume() {
        resumeDue = false;
        while (!waiting.isEmpty() && hasRoom()) {
            Call<?> next = waiting.iterator().next();
            waiting.remove(next);
            next.readRequest();
        }
    }

    private boolean hasRoom() {
        return unansweredBytes.get() < UNANSWERED_BYTES_MAX;
    }
}
