package dev.millrace.coordinator.stored;

import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import java.util.Collection;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Joins and splits callbacks that take a {@link Result}. */
public final class Callbacks {
    private Callbacks() {}

    public static <T> Consumer<Result<T>> split(Consumer<Failure> onFailure, Consumer<T> onValue) {
        return result -> {
            if (result.isOk()) {
                onValue.accept(result.value());
            } else {
                onFailure.accept(result.failure());
            }
        };
    }

    public static <T> Consumer<Failure> failing(Consumer<Result<T>> callback) {
        return failure -> callback.accept(failure.asResult());
    }

    /** Starts a step for each item at once. When all have ended, the callback gets the first failure, if any. */
    public static <T> void forEach(
            Collection<T> items,
            BiConsumer<T, Consumer<Optional<Failure>>> step,
            Consumer<Optional<Failure>> callback) {
        var countdown = new Consumer<Optional<Failure>>() {
            private int left = items.size() + 1;
            private Optional<Failure> first = Optional.empty();

            @Override
            public void accept(Optional<Failure> outcome) {
                first = first.or(() -> outcome);
                if (--left == 0) {
                    callback.accept(first);
                }
            }
        };
        items.forEach(item -> step.accept(item, countdown));
        countdown.accept(Optional.empty());
    }
}
