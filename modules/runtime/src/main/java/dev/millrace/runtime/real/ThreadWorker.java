package dev.millrace.runtime.real;

import dev.millrace.runtime.Worker;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.io.IOException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** A daemon thread that starts with its first job. A hand-off takes no lock, and at most one wake-up each way. */
final class ThreadWorker implements Worker {
    private final NettyLoop loop;
    private final Thread thread;
    private final Queue<Runnable> jobs = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean started = new AtomicBoolean();

    ThreadWorker(NettyLoop loop, String name) {
        this.loop = loop;
        // Netty's pools keep a cache for threads of this kind only.
        this.thread = new FastThreadLocalThread(this::work, name);
        thread.setDaemon(true);
    }

    @Override
    public <T> void submit(Job<T> job, Consumer<T> onDone, Consumer<IOException> onFailure) {
        jobs.add(() -> {
            try {
                T result = job.run();
                loop.execute(() -> onDone.accept(result));
            } catch (IOException e) {
                loop.execute(() -> onFailure.accept(e));
            }
        });
        if (!started.get() && started.compareAndSet(false, true)) {
            thread.start();
        } else {
            wake();
        }
    }

    private void work() {
        while (!loop.isStopped()) {
            Runnable job = jobs.poll();
            if (job == null) {
                LockSupport.park(this);
            } else {
                loop.runGuarded(job);
            }
        }
    }

    void wake() {
        LockSupport.unpark(thread);
    }

    void awaitEnd(long timeoutMs) {
        try {
            thread.join(timeoutMs);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
