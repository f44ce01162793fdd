package dev.millrace.runtime.sim;

import dev.millrace.proto.Address;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.KeyValueStores;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Network;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A simulated host: a disk, and one process at a time. When the process ends, its tasks, timers, jobs, connections,
 * open files and locks end with it. After {@link #restart}, ask again for the loop, the network and the disk.
 */
public final class Machine {
    /** Code that a test runs in the machine's process. */
    public interface Action {
        void run() throws IOException;
    }

    private final Simulation simulation;
    private final Wires wires;
    private final String name;
    private final MachineClock clock;
    private final List<Predicate<Throwable>> allowedStops = new ArrayList<>();
    private Drive drive = new Drive(new FileTree());
    private SimDisk disk;
    private SimLoop loop;
    private SimNetwork network;
    private boolean powered = true;
    private Runnable afterStep = () -> {};
    private @Nullable Throwable stopCause;

    Machine(Simulation simulation, Wires wires, String name) {
        this.simulation = simulation;
        this.wires = wires;
        this.name = name;
        this.clock = new MachineClock(simulation);
        this.disk = new SimDisk(drive);
        this.loop = new SimLoop(simulation, this, clock);
        this.network = new SimNetwork(simulation, wires, this, loop);
    }

    public String name() {
        return name;
    }

    public Address address(int port) {
        return new Address(name, port);
    }

    public Loop loop() {
        return loop;
    }

    public Network network() {
        return network;
    }

    /** At first only the root folder exists. A test may also read and change the disk while the machine is down. */
    public Disk disk() {
        return disk;
    }

    /** They lie on the disk, and are wiped with it. When the process ends, each goes back to its last flush. */
    public KeyValueStores stores() {
        return drive.stores.seenThrough(disk);
    }

    public boolean isUp() {
        return loop.isAlive();
    }

    /**
     * Runs the action now, as a task of the loop, and returns whether the process is still up. Use it for calls that a
     * crash set by {@link #cutPowerAtFileOperation} may strike.
     */
    public boolean run(Action action) {
        loop.runNow(() -> {
            try {
                action.run();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        simulation.throwIfFailed();
        return isUp();
    }

    /** Starts a new process, after killing the old one if it is up. */
    public void restart() {
        if (isUp()) {
            kill();
        }
        powered = true;
        stopCause = null;
        loop = new SimLoop(simulation, this, clock);
        network = new SimNetwork(simulation, wires, this, loop);
    }

    /** As {@code kill -9}: unsynced writes stay in the page cache, and peers see closes and then refusals. */
    public void kill() {
        endProcess();
        network.closeAll();
    }

    /**
     * Peers hear nothing. Each unsynced write is lost, kept or torn by sector; each unsynced create, rename and delete
     * may be undone.
     */
    public void cutPower() {
        endProcess();
        powered = false;
        network.abandonAll();
        drive.files.losePower(simulation.random());
    }

    /**
     * Cuts the power in the middle of this process's {@code n}th change to the disk from now, counting from 1: a
     * create, write, truncate, sync, rename or delete. The job that made the call goes no further.
     */
    public void cutPowerAtFileOperation(int n) {
        disk.crashAt(n, this::cutPower);
    }

    /** As {@link #cutPowerAtFileOperation}, but only the process dies. */
    public void killAtFileOperation(int n) {
        disk.crashAt(n, this::kill);
    }

    /** As {@link #cutPowerAtFileOperation}, with a crash of the caller's choice. */
    public void crashAtFileOperation(int n, Runnable crash) {
        disk.crashAt(n, crash);
    }

    /** Calls off a crash that is waiting for its file operation. */
    public void spareFileOperations() {
        disk.crashAt(0, () -> {});
    }

    /** Freezes the process, workers and all, while its clock runs on and its ports still take connections. */
    public void pause(long durationMs) {
        loop.pause(durationMs);
    }

    /** Holds up the workers' jobs, while the loop runs on. */
    public void stallDisk(long durationMs) {
        loop.stallWorkers(durationMs);
    }

    /** Ends any pause or stall. */
    public void resume() {
        loop.resume();
    }

    /** Kills the process and swaps the disk for a sound, roomy one that holds only an unreadable /data/lost+found. */
    public void wipeDisk() {
        drive = new Drive(FileTree.freshVolume());
        kill();
    }

    /**
     * Sets the disk's size, even below what is used, as when another program fills the volume. A write that needs more
     * blocks than are free is cut short and throws, as does making a folder. Overwrites succeed.
     */
    public void setDiskCapacity(long bytes) {
        drive.capacityBytes = Math.min(bytes, Drive.ROOMY_BYTES);
    }

    /** In whole blocks of 4 KiB. A folder takes one, and a deleted file keeps its own until it is closed. */
    public long diskUsedBytes() {
        return disk.usedBytes();
    }

    /**
     * Makes the next sync of a file or folder, or synced write, throw. No later sync makes the blocks it covered
     * durable, unless they are written again, though buffered reads show them until a power cut.
     */
    public void failNextSync() {
        failSync(1, () -> {});
    }

    /** As {@link #failNextSync}, for the {@code n}th sync from now, and tells when it strikes. */
    public void failSync(int n, Runnable onFailure) {
        drive.failSync(n, onFailure);
    }

    /** Calls off a {@link #failNextSync} that has not struck. */
    public void spareNextSync() {
        failSync(0, () -> {});
    }

    /** Flips a bit, from 0 to 7, of a file's byte, for good. The process may be up. */
    public void flipBit(Path file, long position, int bit) {
        fileData(file).flipBit(position, bit);
    }

    /** Makes reads that touch the 512 bytes around this position throw, until they are written or truncated away. */
    public void breakSector(Path file, long position) {
        fileData(file).breakSector(position);
    }

    /** Makes each key-value store fail until it is deleted, and returns whether there was one. The process may be up. */
    public boolean damageStores() {
        return drive.stores.damageAll();
    }

    /** Cuts a file short, for good. The process may be up. */
    public void shortenFile(Path file, long size) {
        fileData(file).shorten(size);
    }

    /** Removes a file, for good. A process that has it open keeps it. */
    public void removeFile(Path file) {
        try {
            drive.files.remove(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public long fileBytes(Path file) {
        return fileData(file).size();
    }

    /** Every file on the disk, sorted. */
    public List<Path> files() {
        return drive.files.files();
    }

    /** Steps the wall clock, forwards or back, for this process and later ones. The monotonic clock is untouched. */
    public void jumpClock(long ms) {
        clock.jumpWall(ms);
    }

    /** Steps the monotonic clock forwards. Timers that are already set fire no sooner for it. */
    public void leapMonotonicClock(long ms) {
        clock.leap(ms * Simulation.NANOS_PER_MS);
    }

    /** Makes the monotonic clock, and so timers, run at this multiple of true time. */
    public void setClockRate(double rate) {
        clock.setRate(rate);
    }

    /** Runs the check after each event of any process here. What it throws ends the run. */
    public void afterEachStep(Runnable check) {
        afterStep = check;
    }

    /**
     * From now on, a process that fails with this among its causes just ends, and {@link #stopCause} tells why. Any
     * other failure still fails the run. The disk's faults throw {@link InjectedError}.
     */
    public void allowStopOn(Class<? extends Throwable> cause) {
        allowStopIf(cause::isInstance);
    }

    /** As {@link #allowStopOn}, for any cause that passes the test. */
    public void allowStopIf(Predicate<Throwable> test) {
        allowedStops.add(test);
    }

    /** What the latest process failed with, if it stopped itself. */
    public Optional<Throwable> stopCause() {
        return Optional.ofNullable(stopCause);
    }

    void stop(Throwable cause) {
        stopCause = cause;
        if (!isAllowedStop(cause)) {
            simulation.fail(this, cause);
        }
        kill();
    }

    private boolean isAllowedStop(@Nullable Throwable cause) {
        return cause != null
                && (allowedStops.stream().anyMatch(test -> test.test(cause)) || isAllowedStop(cause.getCause()));
    }

    private FileData fileData(Path file) {
        try {
            return drive.files.file(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void stepped() {
        afterStep.run();
    }

    private void endProcess() {
        loop.end();
        disk.detach();
        disk = new SimDisk(drive);
    }

    boolean isPowered() {
        return powered;
    }

    SimNetwork sockets() {
        return network;
    }

    @Override
    public String toString() {
        return name;
    }
}
