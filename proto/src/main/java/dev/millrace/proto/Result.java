package dev.millrace.proto;

import java.util.function.Function;

/** A value, or the failure that stands in its place. */
public sealed interface Result<T> {
    record Ok<T>(T value) implements Result<T> {}

    record Failed<T>(Failure failure) implements Result<T> {}

    static <T> Result<T> ok(T value) {
        return new Ok<>(value);
    }

    default boolean isOk() {
        return this instanceof Ok;
    }

    /** Only for a result that {@link #isOk}. */
    default T value() {
        throw new IllegalStateException("no value: " + failure());
    }

    /** Only for a result that is not {@link #isOk}. */
    default Failure failure() {
        throw new IllegalStateException("no failure: " + value());
    }

    default <U> Result<U> map(Function<T, U> function) {
        return isOk() ? ok(function.apply(value())) : failure().asResult();
    }

    default <U> Result<U> flatMap(Function<T, Result<U>> function) {
        return isOk() ? function.apply(value()) : failure().asResult();
    }
}
