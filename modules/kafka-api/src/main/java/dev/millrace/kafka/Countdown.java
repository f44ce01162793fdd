package dev.millrace.kafka;

import java.util.function.Consumer;

/** Runs an action once every call that was expected has answered. Calls may answer before the next is made. */
final class Countdown {
    private final Runnable action;

    /** One more than the calls outstanding, until {@link #start}. */
    private int outstanding = 1;

    Countdown(Runnable action) {
        this.action = action;
    }

    /** The callback to pass to a call, in place of the given one. */
    <T> Consumer<T> expect(Consumer<T> callback) {
        outstanding++;
        return value -> {
            callback.accept(value);
            countDown();
        };
    }

    /** Says that no more calls are to come. */
    void start() {
        countDown();
    }

    private void countDown() {
        if (--outstanding == 0) {
            action.run();
        }
    }
}
