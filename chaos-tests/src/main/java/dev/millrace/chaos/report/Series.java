package dev.millrace.chaos.report;

import dev.millrace.chaos.history.History;
import dev.millrace.chaos.history.Operation.Write;
import dev.millrace.chaos.history.Outcome;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;

/** The latencies of one sender's acknowledged writes, in steps of the time at which they were acknowledged. */
record Series(long stepMs, List<Histogram> steps) {
    private static final long STEP_MS_MIN = 500;
    private static final int STEPS_MAX = 2_000;

    static Series of(History history, String sender, long lengthMs) {
        long stepMs = Math.max(STEP_MS_MIN, lengthMs / STEPS_MAX);
        List<Histogram> steps = Stream.generate(() -> new Histogram(2))
                .limit(lengthMs / stepMs + 1)
                .toList();
        for (int value = 0; value < history.sentCount(); value++) {
            Write write = history.write(value);
            if (write.outcome() == Outcome.SUCCEEDED && write.sender().equals(sender)) {
                int step = (int) Math.min(steps.size() - 1, write.answeredMs() / stepMs);
                steps.get(step).recordValue(write.answeredMs() - write.sentMs());
            }
        }
        return new Series(stepMs, steps);
    }

    double[] perSecond() {
        return steps.stream()
                .mapToDouble(step -> step.getTotalCount() * 1e3 / stepMs)
                .toArray();
    }

    /** NaN for a step with no acknowledgement. */
    double[] latencyMs(double percentile) {
        ToDoubleFunction<Histogram> latency =
                step -> step.getTotalCount() == 0 ? Double.NaN : (double) step.getValueAtPercentile(percentile);
        return steps.stream().mapToDouble(latency).toArray();
    }
}
