package dev.millrace.chaos.real.faults;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Every fault. Each is injected into a whole cluster, lasts a few seconds, and is healed. */
public enum Fault {
    KILL_ONE,
    KILL_CONTROLLER,
    KILL_ALL,
    STOP,
    FREEZE,
    PARTITION_FULL,
    PARTITION_ONE_WAY,
    PARTITION_PARTIAL,
    POWER_CUT_ONE,
    POWER_CUT_ALL,
    FULL_DISK_ONE,
    FULL_DISK_ALL,
    FAILED_DISK,
    STALLED_DISK,
    FLIP_SEGMENT,
    FLIP_INDEX,
    FLIP_JOURNAL,
    FLIP_MANIFEST,
    FLIP_CHECKPOINT,
    FLIP_IDENTITY,
    FLIP_RAFT_LOG,
    FLIP_SNAPSHOT,
    FLIP_TABLES,
    WIPE;

    /** The fault of this name, or the family whose names begin with it, as {@code flip} does. */
    public static List<Fault> named(String name) {
        return Stream.of(values())
                .filter(fault -> (fault + "-").startsWith(name + "-"))
                .toList();
    }

    public boolean needsLoopDisks() {
        return switch (this) {
            case POWER_CUT_ONE, POWER_CUT_ALL, FULL_DISK_ONE, FULL_DISK_ALL, FAILED_DISK, STALLED_DISK -> true;
            default -> false;
        };
    }

    public boolean isPartition() {
        return named("partition").contains(this);
    }

    /** Returns once the fault is healed, which may be long before the cluster has recovered. */
    public void play(Scene scene) {
        switch (this) {
            case KILL_ONE -> ProcessFaults.kill(scene, List.of(scene.anyNode()));
            case KILL_CONTROLLER -> ProcessFaults.kill(scene, List.of(scene.controller()));
            case KILL_ALL -> ProcessFaults.kill(scene, scene.allNodes());
            case STOP -> ProcessFaults.stop(scene);
            case FREEZE -> ProcessFaults.freeze(scene);
            case PARTITION_FULL -> Partitions.full(scene);
            case PARTITION_ONE_WAY -> Partitions.oneWay(scene);
            case PARTITION_PARTIAL -> Partitions.partial(scene);
            case POWER_CUT_ONE -> DiskFaults.cutPower(scene, List.of(scene.anyNode()));
            case POWER_CUT_ALL -> DiskFaults.cutPower(scene, scene.allNodes());
            case FULL_DISK_ONE -> FullDisks.fill(scene, List.of(scene.anyNode()));
            case FULL_DISK_ALL -> FullDisks.fill(scene, scene.allNodes());
            case FAILED_DISK -> DiskFaults.fail(scene);
            case STALLED_DISK -> DiskFaults.stall(scene);
            case FLIP_SEGMENT -> BitFlips.inSegment(scene);
            case FLIP_INDEX -> BitFlips.inFile(scene, scene.anyNode(), "logs/.*\\.index");
            case FLIP_JOURNAL -> BitFlips.inJournal(scene);
            case FLIP_MANIFEST -> BitFlips.inFile(scene, scene.anyNode(), "manifest-\\d+(\\.copy)?");
            case FLIP_CHECKPOINT -> BitFlips.inFile(scene, scene.anyNode(), "checkpoint");
            case FLIP_IDENTITY -> BitFlips.inFile(scene, scene.anyNode(), "identity");
            case FLIP_RAFT_LOG -> BitFlips.inFile(scene, scene.anyNode(), "metadata/log-[ab]");
            case FLIP_SNAPSHOT -> BitFlips.inSnapshot(scene);
            case FLIP_TABLES -> BitFlips.inFile(scene, scene.anyNode(), "tables/(.*\\.sst|MANIFEST-.*|CURRENT)");
            case WIPE -> DiskFaults.wipe(scene);
        }
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
