package dev.millrace.chaos.sim;

/** What a {@link Nemesis} does to a cluster. */
public enum Fault {
    KILL(Loss.ONE_MEMORY),
    KILL_ALL(Loss.EVERY_MEMORY),
    KILL_IN_FILE_OPERATION(Loss.ONE_MEMORY),
    POWER_CUT(Loss.ONE_MEMORY),
    POWER_CUT_ALL(Loss.EVERY_MEMORY),
    POWER_CUT_IN_FILE_OPERATION(Loss.ONE_MEMORY),
    POWER_CUT_IN_RECOVERY(Loss.ONE_MEMORY),
    PLANNED_STOP(Loss.NOTHING),
    PAUSE(Loss.NOTHING),

    WALL_CLOCK_JUMP(Loss.NOTHING),
    CLOCK_DRIFT(Loss.NOTHING),
    CLOCK_LEAP(Loss.NOTHING),

    DELAY(Loss.NOTHING),
    CONNECTION_RESET(Loss.NOTHING),
    ISOLATION(Loss.NOTHING),
    /** A broker loses the other brokers, but keeps the controller and the clients. */
    STRANDING(Loss.NOTHING),
    SPLIT(Loss.NOTHING),
    /** Two machines lose each other, and keep the rest. */
    PARTIAL_PARTITION(Loss.NOTHING),
    ONE_WAY_PARTITION(Loss.NOTHING),

    DISK_STALL(Loss.NOTHING),
    FAILED_SYNC(Loss.ONE_MEMORY),
    /** Another program takes all the room at once. */
    DISK_FULL(Loss.NOTHING),
    /** Another program takes the room bit by bit. */
    DISK_FILLING(Loss.NOTHING),
    DISK_FULL_ALL(Loss.NOTHING),
    DISK_WIPE(Loss.ONE_DISK),
    BIT_FLIP(Loss.SOME_FILES),
    BIT_FLIP_WHILE_DOWN(Loss.SOME_FILES),
    BAD_SECTOR(Loss.SOME_FILES),
    SHORT_FILE(Loss.SOME_FILES),
    MISSING_FILE(Loss.SOME_FILES),
    /** The key-value store holds nothing that the logs do not. */
    STORE_DAMAGE(Loss.NOTHING);

    /** What a fault destroys. */
    enum Loss {
        NOTHING,
        ONE_MEMORY,
        EVERY_MEMORY,
        /** The node may not notice for a long time. */
        SOME_FILES,
        ONE_DISK
    }

    final Loss loss;

    Fault(Loss loss) {
        this.loss = loss;
    }
}
