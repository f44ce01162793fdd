package dev.millrace.chaos.real.load;

import com.google.common.util.concurrent.RateLimiter;
import dev.millrace.chaos.history.Sender;
import dev.millrace.chaos.real.cluster.RunClock;
import dev.millrace.chaos.report.Findings;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;

/** Writes to each partition in turn at a steady rate, and passes over one that has too many writes unanswered. */
final class Writes implements Workload {
    /** Small enough that no client's buffer fills, which would stall the other partitions too. */
    private static final int UNANSWERED_BYTES_MAX = 2 << 20;

    private final String name;
    private final Writer writer;
    private final Ledger ledger;
    private final RunClock clock;
    private final Runnable pace;
    private final List<Sender> senders;
    private final Progress progress;
    private final Repeater repeater;
    private final int[] unanswered = new int[Ledger.PARTITIONS];
    private final long[] acknowledgedAtMs = new long[Ledger.PARTITIONS];
    private long longestStallMs;
    private int turn;

    Writes(String name, Writer writer, double perSecond, Ledger ledger, RunClock clock, Findings findings) {
        this(name, writer, RateLimiter.create(perSecond)::acquire, ledger, clock, findings);
    }

    /** @param pace waits until the next record is due */
    Writes(String name, Writer writer, Runnable pace, Ledger ledger, RunClock clock, Findings findings) {
        this.name = name;
        this.writer = writer;
        this.ledger = ledger;
        this.clock = clock;
        this.pace = pace;
        this.senders = ledger.senders(name, writer.isOrdered());
        this.progress = new Progress(ledger);
        this.repeater = new Repeater(name, findings, this::sendNext, () -> {});
        repeater.start();
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public BooleanSupplier progressFromNow() {
        return progress.fromNow();
    }

    /** Only of a client that retries, on the main topic: the others write too seldom to tell. */
    @Override
    public synchronized OptionalLong takeLongestStallMs() {
        long ongoingMs = clock.nowMs() - Arrays.stream(acknowledgedAtMs).min().orElseThrow();
        long longestMs = Math.max(longestStallMs, ongoingMs);
        longestStallMs = 0;
        return writer.isOrdered() && ledger.subject() == Subject.KEPT
                ? OptionalLong.of(longestMs)
                : OptionalLong.empty();
    }

    @Override
    public BooleanSupplier drain() {
        BooleanSupplier ended = repeater.stop();
        return () -> ended.getAsBoolean() && isAllAnswered();
    }

    @Override
    public void close() {
        repeater.stopAndWait();
        writer.close();
    }

    private void sendNext() {
        pace.run();
        int partition = turn;
        turn = (turn + 1) % Ledger.PARTITIONS;
        if (admit(partition)) {
            int value = ledger.send(senders.get(partition));
            writer.send(partition, Payload.of(value), answer -> {
                ledger.answered(name, value, answer);
                answered(partition, value, answer);
            });
        }
    }

    private synchronized boolean admit(int partition) {
        if (unanswered[partition] == UNANSWERED_BYTES_MAX / ledger.subject().recordBytes()) {
            return false;
        }
        unanswered[partition]++;
        return true;
    }

    private synchronized void answered(int partition, int value, Writer.Answer answer) {
        unanswered[partition]--;
        if (answer instanceof Writer.Acknowledged) {
            long nowMs = clock.nowMs();
            longestStallMs = Math.max(longestStallMs, nowMs - acknowledgedAtMs[partition]);
            acknowledgedAtMs[partition] = nowMs;
            progress.reached(partition, value);
        }
    }

    private synchronized boolean isAllAnswered() {
        return Arrays.stream(unanswered).allMatch(count -> count == 0);
    }
}
