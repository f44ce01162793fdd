package dev.millrace.runtime.sim;

import dev.millrace.proto.Address;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Network;
import java.io.IOException;
import java.io.UncheckedIOException;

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
    private FileTree files = new FileTree();
    private SimDisk disk;
    private SimLoop loop;
    private SimNetwork network;
    private boolean powered = true;

    Machine(Simulation simulation, Wires wires, String name) {
        this.simulation = simulation;
        this.wires = wires;
        this.name = name;
        this.disk = new SimDisk(files);
        this.loop = new SimLoop(simulation, this);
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
        loop = new SimLoop(simulation, this);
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
        files.losePower(simulation.random());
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

    /** Kills the process and swaps the disk for an empty one. */
    public void wipeDisk() {
        files = new FileTree();
        kill();
    }

    private void endProcess() {
        loop.end();
        disk.detach();
        disk = new SimDisk(files);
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
