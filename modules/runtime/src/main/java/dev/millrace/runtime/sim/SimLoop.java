package dev.millrace.runtime.sim;

import static dev.millrace.runtime.sim.Simulation.NANOS_PER_MS;

import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import dev.millrace.runtime.Worker;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Locale;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;

/** The loop and the workers of one simulated process. */
final class SimLoop implements Loop {
    private static final Logger log = LoggerFactory.getLogger(SimLoop.class);
    private static final long CLOCK_ORIGIN_MAX_NANOS = 1L << 50;
    private static final long TASK_MICROS = 10;
    private static final long JOB_MICROS = 400;
    /** Some seventy years: as good as never, and far from overflow. */
    private static final long DELAY_MAX_MS = Long.MAX_VALUE / NANOS_PER_MS / 4;

    private final Simulation simulation;
    private final Machine machine;
    private final MachineClock clock;
    private final RandomGenerator random;
    private final long clockOriginNanos;
    private final boolean labelsLogs = log.isInfoEnabled();
    private final Queue<Runnable> tasks = new ArrayDeque<>();
    private final Queue<Runnable> heldByPause = new ArrayDeque<>();
    private final Queue<Runnable> heldByStall = new ArrayDeque<>();
    private long pausedUntilNanos;
    private long stalledUntilNanos;
    private boolean alive = true;

    SimLoop(Simulation simulation, Machine machine, MachineClock clock) {
        this.clock = clock;
        this.simulation = simulation;
        this.machine = machine;
        this.random = simulation.splitRandom();
        this.clockOriginNanos = random.nextLong(-CLOCK_ORIGIN_MAX_NANOS, CLOCK_ORIGIN_MAX_NANOS);
    }

    @Override
    public long nanos() {
        return clockOriginNanos + clock.nanos();
    }

    @Override
    public long wallTimeMs() {
        return clock.wallTimeMs();
    }

    @Override
    public RandomGenerator random() {
        return random;
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        after(simulation.latencyNanos(TASK_MICROS), () -> tasks.remove().run());
    }

    @Override
    public Timer schedule(long delayMs, Runnable task) {
        return new SimTimer(delayMs, task, false).start();
    }

    @Override
    public Timer repeat(long periodMs, Runnable task) {
        if (periodMs <= 0) {
            throw new IllegalArgumentException("a period of " + periodMs + " ms is not positive");
        }
        return new SimTimer(periodMs, task, true).start();
    }

    @Override
    public Worker newWorker(String name) {
        return new SimWorker();
    }

    @Override
    public void fail(Throwable cause) {
        if (alive) {
            machine.stop(cause);
        }
    }

    boolean isAlive() {
        return alive;
    }

    void end() {
        alive = false;
        heldByPause.clear();
    }

    void pause(long durationMs) {
        pausedUntilNanos = Math.max(pausedUntilNanos, simulation.nowNanos() + durationMs * NANOS_PER_MS);
        simulation.schedule(durationMs, this::releaseHeld);
    }

    void stallWorkers(long durationMs) {
        stalledUntilNanos = Math.max(stalledUntilNanos, simulation.nowNanos() + durationMs * NANOS_PER_MS);
        simulation.schedule(durationMs, this::releaseHeld);
    }

    void resume() {
        pausedUntilNanos = 0;
        stalledUntilNanos = 0;
        simulation.schedule(0, this::releaseHeld);
    }

    private void releaseHeld() {
        while (!isPaused() && !heldByPause.isEmpty()) {
            runNow(heldByPause.remove());
        }
        while (!isStalled() && !heldByStall.isEmpty()) {
            heldByStall.remove().run();
        }
    }

    private boolean isPaused() {
        return simulation.nowNanos() < pausedUntilNanos;
    }

    private boolean isStalled() {
        return simulation.nowNanos() < stalledUntilNanos;
    }

    void after(long delayNanos, Runnable event) {
        simulation.after(delayNanos, () -> dispatch(event));
    }

    /** Runs the event now, or when the process is no longer paused. */
    void dispatch(Runnable event) {
        if (alive && (isPaused() || !heldByPause.isEmpty())) {
            heldByPause.add(event);
        } else {
            runNow(event);
        }
    }

    void runNow(Runnable event) {
        if (!alive) {
            return;
        }
        if (labelsLogs) {
            MDC.put("at", String.format(Locale.ROOT, "%s %.3f ms", machine, simulation.nowNanos() / 1e6));
        }
        try {
            event.run();
        } catch (Throwable e) {
            fail(e);
        } finally {
            if (labelsLogs) {
                MDC.remove("at");
            }
        }
        if (alive) {
            machine.stepped();
        }
    }

    private final class SimTimer implements Timer {
        private final long delayNanos;
        private final boolean repeats;
        private @Nullable Runnable task;
        private long dueNanos;

        SimTimer(long delayMs, Runnable task, boolean repeats) {
            this.delayNanos = Math.min(Math.max(delayMs, 0), DELAY_MAX_MS) * NANOS_PER_MS;
            this.task = task;
            this.repeats = repeats;
        }

        Timer start() {
            dueNanos = clock.nanos() + delayNanos;
            after(clock.trueNanos(delayNanos), this::fire);
            return this;
        }

        private void fire() {
            long earlyNanos = dueNanos - clock.nanos();
            if (task != null && earlyNanos > 0) {
                after(clock.trueNanos(earlyNanos), this::fire);
            } else if (task != null) {
                task.run();
                if (repeats) {
                    start();
                }
            }
        }

        @Override
        public void cancel() {
            task = null;
        }
    }

    /** A job takes effect at one instant, with time before and after it in which anything else may happen. */
    private final class SimWorker implements Worker {
        /** Each runs a job and returns its callback. The head stays here until its callback is on its way. */
        private final Queue<Supplier<Runnable>> jobs = new ArrayDeque<>();

        @Override
        public <T> void submit(Job<T> job, Consumer<T> onDone, Consumer<IOException> onFailure) {
            jobs.add(() -> {
                try {
                    T result = job.run();
                    return () -> onDone.accept(result);
                } catch (IOException e) {
                    return () -> onFailure.accept(e);
                }
            });
            if (jobs.size() == 1) {
                startNext();
            }
        }

        private void startNext() {
            if (isStalled()) {
                heldByStall.add(this::startNext);
                return;
            }
            after(simulation.latencyNanos(JOB_MICROS / 2), () -> {
                Runnable callback = jobs.element().get();
                after(simulation.latencyNanos(JOB_MICROS / 2), () -> finish(callback));
            });
        }

        private void finish(Runnable callback) {
            execute(callback);
            jobs.remove();
            if (!jobs.isEmpty()) {
                startNext();
            }
        }
    }
}
