package dev.millrace.bench;

import dev.millrace.client.Admin;
import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.client.TopicSpec;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** What a trial runs on: its clients, topics, group and threads. Closing it takes them all away. */
final class TestStand implements AutoCloseable {
    /** How long anything that a trial waits for may take. */
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    private final Supplier<Millrace> connector;
    private final Consumer<String> progress;
    private final CompletableFuture<Void> stopped;
    private final CompletableFuture<Void> failed = new CompletableFuture<>();
    private final Deque<Runnable> cleanUps = new ArrayDeque<>();
    private final String group = Bench.scratchName();
    private final Admin admin;
    private long progressNanos = System.nanoTime();

    TestStand(Supplier<Millrace> connector, Consumer<String> progress, CompletableFuture<Void> stopped) {
        this.connector = connector;
        this.progress = progress;
        this.stopped = stopped;
        this.admin = connect().admin();
        cleanUps.push(this::deleteGroup);
    }

    String group() {
        return group;
    }

    Admin admin() {
        return admin;
    }

    /** A client that lasts as long as the stand. */
    Millrace connect() {
        Millrace client = connectBriefly();
        cleanUps.push(client::close);
        return client;
    }

    /** A client for the caller to close. */
    Millrace connectBriefly() {
        return connector.get();
    }

    String createTopic(int partitions) {
        return createTopic(spec -> spec.partitions(partitions));
    }

    String createTopic(UnaryOperator<TopicSpec> shape) {
        String topic = Bench.scratchName();
        admin.createTopic(shape.apply(TopicSpec.named(topic))).await();
        cleanUps.push(() -> admin.deleteTopic(topic).await());
        return topic;
    }

    /**
     * Runs the task on a thread of its own. It is given a future at whose completion it should return, and by which it
     * can fail the trial. The result ends it and waits for it, as closing does.
     */
    Runnable spawn(String name, Consumer<CompletableFuture<Void>> task) {
        var end = new CompletableFuture<Void>();
        CompletableFuture<Void> ended = Bench.spawn(name, () -> task.accept(end), end);
        var unused = end.exceptionally(failure -> {
            failed.completeExceptionally(failure);
            return null;
        });
        Runnable finish = () -> {
            end.complete(null);
            ended.exceptionally(failure -> null).join();
        };
        cleanUps.push(finish);
        return () -> {
            finish.run();
            rethrow(end);
        };
    }

    /** Throws if the trial has been stopped, or one of its threads has failed. */
    void check() {
        if (stopped.isDone()) {
            throw new CancellationException("Stopped");
        }
        rethrow(failed);
    }

    void await(String what, BooleanSupplier condition) {
        long deadlineNanos = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            check();
            if (System.nanoTime() - deadlineNanos > 0) {
                throw new BenchFailure("Waited in vain for " + PATIENCE.toMinutes() + " minutes for " + what);
            }
            LockSupport.parkNanos(LOOK_NANOS);
        }
    }

    void waitUntil(long timeNanos) {
        for (long leftNanos; (leftNanos = timeNanos - System.nanoTime()) > 0; ) {
            check();
            LockSupport.parkNanos(Math.min(leftNanos, Bench.END_CHECK.toNanos()));
        }
        check();
    }

    void say(String line) {
        progressNanos = System.nanoTime();
        progress.accept(line);
    }

    /** At most once a second. */
    void sayNowAndThen(Supplier<String> line) {
        if (System.nanoTime() - progressNanos > TimeUnit.SECONDS.toNanos(1)) {
            say(line.get());
        }
    }

    /** The latest first. A step that fails does not keep the others from being tried. */
    @Override
    public void close() {
        RuntimeException first = null;
        while (!cleanUps.isEmpty()) {
            try {
                cleanUps.pop().run();
            } catch (RuntimeException e) {
                first = first == null ? e : first;
            }
        }
        if (first != null) {
            throw first;
        }
    }

    private void deleteGroup() {
        try {
            admin.deleteGroup(group).await();
        } catch (MillraceException.UnknownGroup e) {
            // It had no member yet, or went with its last offset.
        }
    }

    private static void rethrow(CompletableFuture<Void> outcome) {
        try {
            outcome.getNow(null);
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }
}
