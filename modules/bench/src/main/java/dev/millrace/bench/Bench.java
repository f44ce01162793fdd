package dev.millrace.bench;

import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.client.Producer;
import dev.millrace.client.TopicSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** One run of a {@link Plan}, on a topic that it creates and deletes. Every record is read back and checked. */
public final class Bench {
    /** How long a record may take to be written, or to be read once it is. */
    static final Duration PATIENCE = Duration.ofSeconds(30);
    /** How often a waiting thread looks whether the run has ended. */
    static final Duration END_CHECK = Duration.ofMillis(50);

    /** Hears of each second as it ends; they count from 1, warm-up included. */
    public interface Progress {
        void second(int second, boolean isWarmUp, Figures figures);
    }

    private interface CleanUp extends AutoCloseable {
        @Override
        void close();
    }

    private final Plan plan;
    private final Supplier<Millrace> connector;
    private final String topic = scratchName();
    private final Latencies acknowledged = new Latencies();
    private final Latencies endToEnd = new Latencies();
    private final CompletableFuture<Void> end = new CompletableFuture<>();

    /** Each producer and the reader get a client of their own from {@code connector}. */
    public Bench(Plan plan, Supplier<Millrace> connector) {
        this.plan = plan;
        this.connector = connector;
    }

    /** For a topic or a group that a bench makes and deletes. */
    static String scratchName() {
        return "millrace-bench-" + UUID.randomUUID().toString().substring(0, 8);
    }

    public String topic() {
        return topic;
    }

    /** With the warm-up. Once {@link #run} has returned, each has been read once and in order. */
    public long recordsAcknowledged() {
        return acknowledged.count();
    }

    /** From any thread: has {@link #run} finish early, with the figures so far. */
    public void stop() {
        end.complete(null);
    }

    /**
     * Blocks for the warm-up and the duration, and answers with the figures of the latter.
     *
     * @throws BenchFailure if a record is lost, repeated or out of order
     * @throws MillraceException if one cannot be written or read
     */
    public Figures run(Progress progress) throws InterruptedException {
        try (Millrace client = connector.get()) {
            TopicSpec spec = TopicSpec.named(topic).partitions(plan.partitions());
            for (Map.Entry<String, String> setting : plan.topicSettings().entrySet()) {
                spec = spec.setting(setting.getKey(), setting.getValue());
            }
            client.admin().createTopic(spec).await();
            List<Millrace> producers = new ArrayList<>();
            CleanUp cleanUp = () -> {
                stop();
                producers.forEach(Millrace::close);
                client.admin().deleteTopic(topic).await();
            };
            try (cleanUp) { // as a resource, so that its failure does not hide the run's
                Reader reader = new Reader(plan, topic, client.consumer(), endToEnd);
                return load(connectWriters(producers), reader, progress);
            } catch (ExecutionException e) {
                throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
            }
        }
    }

    private List<Writer> connectWriters(List<Millrace> clients) {
        List<Writer> writers = new ArrayList<>();
        for (int id = 0; id < plan.producers(); id++) {
            clients.add(connector.get());
            Producer producer = clients.get(id)
                    .producerBuilder()
                    .codec(plan.codec())
                    .deliveryTimeout(PATIENCE)
                    .build();
            writers.add(new Writer(plan, topic, id, producer, acknowledged, end));
        }
        return writers;
    }

    private Figures load(List<Writer> writers, Reader reader, Progress progress)
            throws InterruptedException, ExecutionException {
        long startNanos = System.nanoTime() + END_CHECK.toNanos(); // time for the threads to start
        CompletableFuture<Void> written = CompletableFuture.allOf(IntStream.range(0, writers.size())
                .mapToObj(id ->
                        spawn("bench-writer-" + id, () -> writers.get(id).run(Schedule.of(plan, id, startNanos)), end))
                .toArray(CompletableFuture<?>[]::new));
        CompletableFuture<Void> read = spawn("bench-reader", () -> reader.readUntil(written::isDone), end);
        double recordsPerSecond = watch(startNanos, progress);
        stop();
        CompletableFuture.allOf(written, read).get();
        end.get();
        reader.readRest(acknowledged.count());
        acknowledged.takeInterval(true); // the records that were on their way at the end are often the slowest
        endToEnd.takeInterval(true);
        return new Figures(recordsPerSecond, acknowledged.measured(), endToEnd.measured());
    }

    /** Reports each second until the time is up or the run has ended. Answers with the rate after the warm-up. */
    private double watch(long startNanos, Progress progress) throws InterruptedException, ExecutionException {
        long measuredNanos = 0;
        long lastNanos = startNanos;
        for (int second = 1; second <= plan.warmUpSeconds() + plan.seconds(); second++) {
            if (endsBy(startNanos + TimeUnit.SECONDS.toNanos(second))) {
                break;
            }
            boolean isWarmUp = second <= plan.warmUpSeconds();
            Percentiles acks = acknowledged.takeInterval(!isWarmUp);
            long tookNanos = System.nanoTime() - lastNanos;
            lastNanos += tookNanos;
            measuredNanos += isWarmUp ? 0 : tookNanos;
            progress.second(
                    second,
                    isWarmUp,
                    new Figures(acks.count() * 1e9 / tookNanos, acks, endToEnd.takeInterval(!isWarmUp)));
        }
        return measuredNanos == 0 ? 0 : acknowledged.measured().count() * 1e9 / measuredNanos;
    }

    private boolean endsBy(long deadlineNanos) throws InterruptedException, ExecutionException {
        try {
            end.get(deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
            return true;
        } catch (TimeoutException e) {
            return false;
        }
    }

    /** A task that fails fails {@code end}. */
    static CompletableFuture<Void> spawn(String name, Runnable task, CompletableFuture<Void> end) {
        return CompletableFuture.runAsync(task, body -> new Thread(body, name).start())
                .whenComplete((done, failure) -> {
                    if (failure != null) {
                        end.obtrudeException(failure);
                    }
                });
    }
}
