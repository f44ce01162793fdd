package dev.millrace.chaos.real.load;

import java.util.Arrays;
import java.util.function.BooleanSupplier;

/** The newest value that one client has got through on each partition. */
final class Progress {
    private final Ledger ledger;
    private final int[] newest = new int[Ledger.PARTITIONS];

    Progress(Ledger ledger) {
        this.ledger = ledger;
        Arrays.fill(newest, -1);
    }

    synchronized void reached(int partition, int value) {
        newest[partition] = Math.max(newest[partition], value);
    }

    BooleanSupplier fromNow() {
        int first = ledger.nextValue();
        return () -> hasReached(first);
    }

    private synchronized boolean hasReached(int value) {
        return Arrays.stream(newest).allMatch(each -> each >= value);
    }
}
