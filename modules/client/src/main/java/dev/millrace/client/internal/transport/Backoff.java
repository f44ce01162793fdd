package dev.millrace.client.internal.transport;

/** Waits that double, from so short that a change of leader costs little, to so long that an outage costs little. */
public final class Backoff {
    private static final long FIRST_MS = 10;
    private static final long LONGEST_MS = 500;

    private long nextMs = FIRST_MS;

    public long nextMs() {
        long delayMs = nextMs;
        nextMs = Math.min(2 * nextMs, LONGEST_MS);
        return delayMs;
    }

    public void reset() {
        nextMs = FIRST_MS;
    }
}
