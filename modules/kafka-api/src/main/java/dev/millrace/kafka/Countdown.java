package dev.millrace.kafka;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/** Runs an action once every call that was expected has answered. Calls may answer before the next is made. */
final class Countdown {
    private final Runnable action;

    /** One more than the calls outstanding, until {@link #start}. */
    private int outstanding = 1;

    Countdown(Runnable action) {
        this.action = action;
    }

    /** Makes a call for each distinct key, all at once, and passes on the answers in the order of the keys. */
    static <T, A> void forEachDistinct(
            List<String> keys,
            BiConsumer<String, Consumer<T>> call,
            BiFunction<String, T, A> toAnswer,
            Consumer<List<A>> callback) {
        Map<Integer, A> answers = new TreeMap<>();
        var countdown = new Countdown(() -> callback.accept(List.copyOf(answers.values())));
        int calls = 0;
        for (String key : new LinkedHashSet<>(keys)) {
            int place = calls++;
            call.accept(key, countdown.expect(value -> answers.put(place, toAnswer.apply(key, value))));
        }
        countdown.start();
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
