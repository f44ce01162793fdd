package dev.millrace.chaos.sim;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fills disks and damages files. */
final class DiskFaults {
    private static final Logger LOG = LoggerFactory.getLogger(DiskFaults.class);
    private static final long FILLING_ROOM_BYTES = 32 << 20;
    private static final long FILLING_PERIOD_MS = 50;

    private final Simulation simulation;
    private final RandomGenerator random;
    /** What stands for each filling that is going on, so that a later one ends it. */
    private final Map<Machine, Object> fillings = new HashMap<>();

    DiskFaults(Simulation simulation) {
        this.simulation = simulation;
        this.random = simulation.random();
    }

    /** Leaves a few blocks, none, or less than none, so that even deleting does not help at first. */
    void fill(Machine machine) {
        fillings.remove(machine);
        machine.setDiskCapacity(machine.diskUsedBytes() + (long) Disk.BLOCK_BYTES * random.nextInt(-8, 8));
    }

    void fillSlowly(Machine machine) {
        Object filling = new Object();
        fillings.put(machine, filling);
        shrink(machine, filling, FILLING_ROOM_BYTES);
    }

    private void shrink(Machine machine, Object filling, long roomBytes) {
        if (filling.equals(fillings.get(machine))) {
            machine.setDiskCapacity(machine.diskUsedBytes() + roomBytes);
            if (roomBytes >= Disk.BLOCK_BYTES) {
                simulation.schedule(FILLING_PERIOD_MS, () -> shrink(machine, filling, roomBytes * 2 / 3));
            }
        }
    }

    void makeRoom(Machine machine) {
        fillings.remove(machine);
        machine.setDiskCapacity(Long.MAX_VALUE);
    }

    /** Returns whether there was a file to damage. Each kind of file is as likely as any other, but for the favoured. */
    boolean damage(Fault fault, Machine machine, Predicate<Path> isFavoured) {
        Map<String, List<Path>> byKind = new TreeMap<>();
        List<Path> favoured = machine.files().stream().filter(isFavoured).toList();
        for (Path file : !favoured.isEmpty() && random.nextBoolean() ? favoured : machine.files()) {
            if (machine.fileBytes(file) > 0 && !file.toString().contains("/quarantine/")) {
                String kind = file.getFileName().toString().replaceAll("[-\\d]", "");
                byKind.computeIfAbsent(kind, unused -> new ArrayList<>()).add(file);
            }
        }
        if (byKind.isEmpty()) {
            return false;
        }
        Path file = Nemesis.pick(Nemesis.pick(List.copyOf(byKind.values()), random), random);
        long position = pickPosition(machine.fileBytes(file));
        LOG.info("{} in {} of {}, at {} of {} bytes", fault, file, machine, position, machine.fileBytes(file));
        switch (fault) {
            case BAD_SECTOR -> machine.breakSector(file, position);
            case SHORT_FILE -> machine.shortenFile(file, position);
            case MISSING_FILE -> machine.removeFile(file);
            default -> machine.flipBit(file, position, random.nextInt(Byte.SIZE));
        }
        return true;
    }

    /** Favours the start, since much of a preallocated file is never read. */
    private long pickPosition(long size) {
        return random.nextLong(random.nextBoolean() ? size : Math.max(1, size >> random.nextInt(12)));
    }
}
