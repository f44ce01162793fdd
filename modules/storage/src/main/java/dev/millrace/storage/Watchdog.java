package dev.millrace.storage;

import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/** Counts the looks for which some work has stood still. Looks, not time: a pause of the whole process is only one. */
final class Watchdog {
    private final BooleanSupplier isAwaited;
    private final LongSupplier progress;
    private long lastProgress;
    private int stillLooks;

    Watchdog(BooleanSupplier isAwaited, LongSupplier progress) {
        this.isAwaited = isAwaited;
        this.progress = progress;
    }

    /** Returns how many looks in a row, with this one, have found the work awaited and no further on. */
    int look() {
        long now = progress.getAsLong();
        int before = now == lastProgress ? stillLooks : 0;
        stillLooks = isAwaited.getAsBoolean() ? before + 1 : 0;
        lastProgress = now;
        return stillLooks;
    }
}
