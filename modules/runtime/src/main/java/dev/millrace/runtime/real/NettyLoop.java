package dev.millrace.runtime.real;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import dev.millrace.runtime.Worker;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.security.SecureRandom;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/**
 * A {@link Loop} on one Netty thread. Each turn handles the sockets that are ready, the timers that are due, the tasks
 * that were waiting, and then flushes.
 *
 * <p>Tasks wait in a queue of this class's own. Netty drains its queue, newcomers included, for up to a second before
 * it looks at sockets or timers again, so there a task that queues its successor would starve both.
 */
public final class NettyLoop implements Loop, AutoCloseable {
    private static final long CLOSE_TIMEOUT_MS = 5_000;

    @SuppressWarnings("UnnecessaryLambda") // A marker, known by its identity.
    private static final Runnable END_OF_TURN = () -> {};

    private final String name;
    private final Consumer<Throwable> onFatal;
    private final EventLoopGroup group;
    private final EventLoop eventLoop;
    private final RandomGenerator random = new SplittableRandom(new SecureRandom().nextLong());
    private final List<ThreadWorker> workers = new CopyOnWriteArrayList<>();
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Queue<Runnable> flushes = new ArrayDeque<>();
    private final Runnable turn = this::runTurn;
    private final AtomicBoolean turnIsDue = new AtomicBoolean();
    private final AtomicBoolean stopped = new AtomicBoolean();

    /** {@code onFatal} is called at most once, on the thread that failed; no task or timer starts after that. */
    public NettyLoop(String name, Consumer<Throwable> onFatal) {
        this.name = name;
        this.onFatal = onFatal;
        this.group = new MultiThreadIoEventLoopGroup(
                1,
                new DefaultThreadFactory(name),
                Epoll.isAvailable() ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
        this.eventLoop = group.next();
    }

    public EventLoop eventLoop() {
        return eventLoop;
    }

    public Class<? extends ServerSocketChannel> serverChannelType() {
        return Epoll.isAvailable() ? EpollServerSocketChannel.class : NioServerSocketChannel.class;
    }

    public Class<? extends SocketChannel> channelType() {
        return Epoll.isAvailable() ? EpollSocketChannel.class : NioSocketChannel.class;
    }

    /** The allocator for this loop's channels. */
    public ByteBufAllocator allocator() {
        return PooledByteBufAllocator.DEFAULT;
    }

    @Override
    public long nanos() {
        return System.nanoTime();
    }

    @Override
    public long wallTimeMs() {
        return System.currentTimeMillis();
    }

    @Override
    public RandomGenerator random() {
        return random;
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        requestTurn();
    }

    /** On the loop. Runs the flush after this turn's tasks. */
    void flushAfterTasks(Runnable flush) {
        flushes.add(flush);
        requestTurn();
    }

    private void requestTurn() {
        if (!turnIsDue.get() && turnIsDue.compareAndSet(false, true)) {
            try {
                eventLoop.execute(turn);
            } catch (RejectedExecutionException e) {
                fail(e);
            }
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A turn reports its own failures.
    private void runTurn() {
        tasks.add(END_OF_TURN);
        for (Runnable task = tasks.remove(); task != END_OF_TURN; task = tasks.remove()) {
            runGuarded(task);
        }
        while (!flushes.isEmpty()) {
            runGuarded(flushes.remove());
        }
        turnIsDue.set(false);
        if (!tasks.isEmpty() && !stopped.get() && turnIsDue.compareAndSet(false, true)) {
            // Netty takes up a scheduled task only after it has polled the sockets.
            eventLoop.schedule(turn, 0, MILLISECONDS);
        }
    }

    /** Runs the task here and now, unless the loop has stopped. If it throws, the loop fails. */
    void runGuarded(Runnable task) {
        if (!stopped.get()) {
            try {
                task.run();
            } catch (Throwable e) {
                fail(e);
            }
        }
    }

    @Override
    public Timer schedule(long delayMs, Runnable task) {
        return timer(() -> eventLoop.schedule(() -> runGuarded(task), delayMs, MILLISECONDS));
    }

    @Override
    public Timer repeat(long periodMs, Runnable task) {
        return timer(() -> eventLoop.scheduleWithFixedDelay(() -> runGuarded(task), periodMs, periodMs, MILLISECONDS));
    }

    private Timer timer(Supplier<Future<?>> start) {
        if (stopped.get()) {
            return () -> {};
        }
        Future<?> future = start.get();
        return () -> future.cancel(false);
    }

    @Override
    public Worker newWorker(String workerName) {
        ThreadWorker worker = new ThreadWorker(this, name + "-" + workerName);
        workers.add(worker);
        return worker;
    }

    @Override
    public void fail(Throwable cause) {
        if (stopped.compareAndSet(false, true)) {
            onFatal.accept(cause);
        }
    }

    boolean isStopped() {
        return stopped.get();
    }

    /**
     * Closes the loop's channels and ends its threads; tasks and jobs that have not started never do. Off the loop, it
     * waits some seconds for those that have.
     */
    @Override
    public void close() {
        stopped.set(true);
        var termination = group.shutdownGracefully(0, CLOSE_TIMEOUT_MS, MILLISECONDS);
        workers.forEach(ThreadWorker::wake);
        if (!eventLoop.inEventLoop()) {
            termination.awaitUninterruptibly(CLOSE_TIMEOUT_MS);
            workers.forEach(worker -> worker.awaitEnd(CLOSE_TIMEOUT_MS));
        }
    }
}
