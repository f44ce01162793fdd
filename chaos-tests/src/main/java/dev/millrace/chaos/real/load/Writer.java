package dev.millrace.chaos.real.load;

import java.util.function.Consumer;

/** Some client's way of writing a record to a topic under load. */
interface Writer extends AutoCloseable {
    sealed interface Answer {}

    record Acknowledged(long offset) implements Answer {}

    /** It is certain if the error promises that nothing was written. */
    record Failed(String error, boolean isCertain) implements Answer {}

    /** Whether records must land in the order sent. */
    boolean isOrdered();

    /** Answers exactly once, on any thread. */
    void send(int partition, byte[] payload, Consumer<Answer> onAnswer);

    @Override
    void close();
}
