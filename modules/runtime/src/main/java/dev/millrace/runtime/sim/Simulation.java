package dev.millrace.runtime.sim;

import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Machines and the network between them, on one thread and in virtual time. The same seed and the same calls give the
 * same run. Nothing happens between calls to {@link #runFor} and {@link #runUntil}, so a test may then call the code
 * under test as if it were on that code's loop.
 *
 * <pre>{@code
 * var sim = new Simulation(seed);
 * Machine one = sim.addMachine("one");
 * var peers = new PeerLinks(one.loop(), one.network(), 1);
 * peers.listen(one.address(9000));
 * sim.runUntil(() -> somethingHappened, 5_000);
 * one.cutPower();
 * one.restart(); // a new loop and network, and what survived on the disk
 * }</pre>
 *
 * A task that throws or calls {@code Loop.fail} kills its process, and the run throws an {@link AssertionError} with
 * that cause and the seed.
 */
public final class Simulation {
    static final long NANOS_PER_MS = 1_000_000;

    private record Event(long timeNanos, long order, Runnable action) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            int byTime = Long.compare(timeNanos, other.timeNanos);
            return byTime != 0 ? byTime : Long.compare(order, other.order);
        }
    }

    private final long seed;
    private final SplittableRandom random;
    private final Queue<Event> events = new PriorityQueue<>();
    private final Wires wires;
    private final CRC32C checksum = new CRC32C();
    private long nowNanos;
    private long eventCount;
    private long digest;
    private boolean resetsStaleConnections;
    private @Nullable AssertionError failure;

    public Simulation(long seed) {
        this.seed = seed;
        this.random = new SplittableRandom(seed);
        this.wires = new Wires(this);
    }

    /** A running machine with an empty disk. Its name is its host name. */
    public Machine addMachine(String name) {
        Machine machine = new Machine(this, wires, name);
        wires.plugIn(machine);
        return machine;
    }

    public long seed() {
        return seed;
    }

    /** For the test's own choices. */
    public RandomGenerator random() {
        return random;
    }

    /** Virtual time since the start. Each loop's clock has an origin of its own. */
    public long nowMs() {
        return nowNanos / NANOS_PER_MS;
    }

    /** Runs the action later, on no machine, so that no fault affects it. */
    public void schedule(long delayMs, Runnable action) {
        after(delayMs * NANOS_PER_MS, action);
    }

    public void runFor(long durationMs) {
        tryRunUntil(() -> false, durationMs);
    }

    /** Runs until the condition holds, which it checks after each event, and fails if it does not within the limit. */
    public void runUntil(BooleanSupplier condition, long limitMs) {
        if (!tryRunUntil(condition, limitMs)) {
            throw new AssertionError(describe("the condition did not hold within " + limitMs + " ms"));
        }
    }

    /** As {@link #runUntil}, but returns whether the condition came to hold. */
    public boolean tryRunUntil(BooleanSupplier condition, long limitMs) {
        long endNanos = nowNanos + limitMs * NANOS_PER_MS;
        throwIfFailed();
        while (!condition.getAsBoolean()) {
            Event next = events.peek();
            if (next == null || next.timeNanos > endNanos) {
                nowNanos = endNanos;
                return condition.getAsBoolean();
            }
            nowNanos = events.remove().timeNanos;
            mix(nowNanos);
            next.action.run();
            throwIfFailed();
        }
        return true;
    }

    /** Cuts the two off from each other, silently: frames wait until {@link #heal}, and connecting times out. */
    public void partition(Machine one, Machine other) {
        partitionOneWay(one, other);
        partitionOneWay(other, one);
    }

    /** Holds up frames in one direction. Neither side can make a new connection, since that takes both. */
    public void partitionOneWay(Machine from, Machine to) {
        wires.cut(from, to);
    }

    /** Partitions the machine from all others that there are now. */
    public void isolate(Machine machine) {
        wires.machines().forEach(other -> partition(machine, other));
    }

    /** Makes each frame in one direction take from half of this time to all of it, until {@link #heal}. */
    public void delay(Machine from, Machine to, long mostMs) {
        wires.delay(from, to, mostMs * NANOS_PER_MS);
    }

    /**
     * From now on, a machine that is back from a power cut answers a frame on an old connection with a reset, as one
     * does that keeps its address.
     */
    public void resetStaleConnections() {
        resetsStaleConnections = true;
    }

    /** Ends every partition and delay. */
    public void heal() {
        wires.heal();
    }

    /** Breaks the connections between the two. Frames in flight are lost, and both ends hear of it. */
    public void resetConnections(Machine one, Machine other) {
        wires.reset(one, other);
    }

    /** A hash of the time of every event so far, and of the bytes of every frame. */
    public long digest() {
        return digest;
    }

    void addToDigest(byte[] frame) {
        checksum.reset();
        checksum.update(frame);
        mix(checksum.getValue());
    }

    private void mix(long value) {
        digest = Long.rotateLeft((digest ^ value) * 0x9E3779B97F4A7C15L, 29);
    }

    boolean resetsStaleConnections() {
        return resetsStaleConnections;
    }

    long nowNanos() {
        return nowNanos;
    }

    void after(long delayNanos, Runnable action) {
        events.add(new Event(nowNanos + delayNanos, eventCount++, action));
    }

    /** Mostly up to the usual time; one in a hundred is up to twenty times that. */
    long latencyNanos(long usualMicros) {
        long maxMicros = random.nextInt(100) == 0 ? 20 * usualMicros : usualMicros;
        return random.nextLong(usualMicros * 100, maxMicros * 1000);
    }

    SplittableRandom splitRandom() {
        return random.split();
    }

    void fail(Machine machine, Throwable cause) {
        if (failure == null) {
            failure = new AssertionError(describe(machine + " failed: " + cause), cause);
        }
    }

    void throwIfFailed() {
        AssertionError thrown = failure;
        failure = null;
        if (thrown != null) {
            throw thrown;
        }
    }

    private String describe(String problem) {
        return "seed " + seed + ", at " + nowMs() + " ms: " + problem;
    }
}
