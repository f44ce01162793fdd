package dev.millrace.chaos.report;

import dev.millrace.chaos.history.Anomaly;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All that bears on a run's verdict. For any thread. */
public final class Findings {
    /** A promise that the cluster broke. */
    public record Finding(long atMs, String title, List<String> evidence) {}

    private static final Logger LOG = LoggerFactory.getLogger(Findings.class);
    private static final int KEPT_MAX = 100;

    private final LongSupplier clockMs;
    private final List<Finding> kept = new ArrayList<>();
    private final List<String> doubts = new ArrayList<>();
    private long count;
    private boolean broken;
    private boolean interrupted;
    private boolean audited;

    public Findings(LongSupplier clockMs) {
        this.clockMs = clockMs;
    }

    public void add(Anomaly anomaly) {
        add(
                anomaly.partition() + ": " + anomaly.kind().meaning(),
                anomaly.evidence().stream().map(Object::toString).toList());
    }

    public synchronized void add(String title, List<String> evidence) {
        if (count++ < KEPT_MAX) {
            kept.add(new Finding(clockMs.getAsLong(), title, List.copyOf(evidence)));
        }
    }

    /** The suite's own failure, which says nothing against the cluster and nothing for it. */
    public synchronized void suiteFailed(Throwable failure) {
        LOG.error("The suite failed", failure);
        broken = true;
        unproven("the suite failed: " + (failure.getMessage() == null ? failure : failure.getMessage()));
    }

    public synchronized void unproven(String why) {
        if (doubts.size() < KEPT_MAX) {
            doubts.add(why);
        }
    }

    public synchronized void interrupted() {
        interrupted = true;
    }

    /** Every check has been made. */
    public synchronized void audited() {
        audited = true;
    }

    /** Whether there is any point in going on. */
    public synchronized boolean isClean() {
        return count == 0 && !broken;
    }

    public synchronized long count() {
        return count;
    }

    /** The first hundred. */
    public synchronized List<Finding> kept() {
        return List.copyOf(kept);
    }

    public synchronized Verdict verdict() {
        if (count > 0) {
            return Verdict.FAILED;
        } else if (interrupted) {
            return Verdict.INTERRUPTED;
        }
        return audited && doubts.isEmpty() ? Verdict.PASSED : Verdict.INCONCLUSIVE;
    }

    /** The reason for the verdict, in a line. */
    public synchronized String summary() {
        String doubt = String.join("; ", doubts);
        return switch (verdict()) {
            case PASSED -> "no anomaly, progress after every fault, and all replicas agree";
            case FAILED ->
                (count == 1 ? "1 anomaly: " : count + " anomalies, the first: ")
                        + kept.get(0).title()
                        + (doubts.isEmpty() ? "" : "; also, " + doubt);
            case INTERRUPTED -> "no anomaly so far, but the last checks were not made";
            case INCONCLUSIVE -> doubts.isEmpty() ? "the last checks were not made" : doubt;
        };
    }
}
