package dev.millrace.runtime.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.runtime.Timer;
import dev.millrace.runtime.Worker;
import java.io.IOException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(30)
class NettyLoopTest {
    private final BlockingQueue<Object> events = new LinkedBlockingQueue<>();
    private final NettyLoop loop = new NettyLoop("test", events::add);

    @AfterEach
    void close() {
        loop.close();
    }

    @Test
    void tasksFromAnotherThreadRunInOrder() throws InterruptedException {
        Stream.iterate(0, i -> i + 1).limit(20_000).forEach(i -> loop.execute(() -> events.add(i)));
        for (int i = 0; i < 20_000; i++) {
            assertThat(events.take()).isEqualTo(i);
        }
    }

    @Test
    void aTaskThatQueuesItselfDoesNotStarveTimers() throws InterruptedException {
        AtomicInteger runs = new AtomicInteger();
        loop.execute(() -> {
            loop.schedule(0, () -> events.add(runs.get()));
            spin(runs);
        });
        assertThat((Integer) events.take()).isLessThanOrEqualTo(2);
    }

    private void spin(AtomicInteger runs) {
        runs.incrementAndGet();
        loop.execute(() -> spin(runs));
    }

    @Test
    void aCancelledTimerNeverRunsThoughItWasDue() throws InterruptedException {
        CompletableFuture<Timer> second = new CompletableFuture<>();
        loop.execute(() -> {
            loop.schedule(0, () -> second.join().cancel());
            second.complete(loop.schedule(0, () -> events.add("cancelled")));
            loop.repeat(1, () -> events.add("tick"));
        });
        assertThat(events.take()).isEqualTo("tick");
        assertThat(events.take()).isEqualTo("tick");
    }

    @Test
    void jobsRunOffTheLoopAndAnswerOnItInOrder() throws InterruptedException {
        Worker worker = loop.newWorker("disk");
        worker.submit(() -> Thread.currentThread().getName(), events::add, events::add);
        worker.submit(
                () -> {
                    throw new IOException("full");
                },
                events::add,
                error -> events.add(error.getMessage() + " " + loop.eventLoop().inEventLoop()));
        assertThat(events.take()).isEqualTo("test-disk");
        assertThat(events.take()).isEqualTo("full true");
    }

    @ParameterizedTest
    @ValueSource(strings = {"task", "timer", "job"})
    void whateverThrowsStopsTheLoop(String where) throws InterruptedException {
        Error bug = new Error("bug");
        Runnable thrower = () -> {
            throw bug;
        };
        switch (where) {
            case "task" -> loop.execute(thrower);
            case "timer" -> loop.schedule(0, thrower);
            default ->
                loop.newWorker("w")
                        .submit(
                                () -> {
                                    throw bug;
                                },
                                events::add,
                                events::add);
        }
        assertThat(events.take()).isSameAs(bug);
        loop.execute(() -> events.add("after"));
        loop.close();
        assertThat(events).isEmpty();
    }

    @Test
    void closingEndsTheWorkers() throws InterruptedException {
        loop.newWorker("w").submit(Thread::currentThread, events::add, events::add);
        Thread thread = (Thread) events.take();
        loop.close();
        assertThat(thread.isAlive()).isFalse();
    }
}
