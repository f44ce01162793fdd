package dev.millrace.bench;

/** The cluster or the store did not give back exactly what it acknowledged. */
public final class BenchFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    BenchFailure(String message) {
        super(message);
    }
}
