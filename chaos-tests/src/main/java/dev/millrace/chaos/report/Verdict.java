package dev.millrace.chaos.report;

/** How a run ended. Only a run that did all it set out to do can pass. */
public enum Verdict {
    PASSED(0),
    FAILED(1),
    /** No anomaly was seen, but the suite itself failed, or a fault could not be injected. */
    INCONCLUSIVE(3),
    INTERRUPTED(130);

    private final int exitCode;

    Verdict(int exitCode) {
        this.exitCode = exitCode;
    }

    public int exitCode() {
        return exitCode;
    }
}
