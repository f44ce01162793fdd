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
    DISK_LOSS(Loss.ONE_DISK),
    DISK_STALL(Loss.NOTHING),
    PLANNED_STOP(Loss.NOTHING),
    PAUSE(Loss.NOTHING),
    ISOLATION(Loss.NOTHING),
    /** A broker loses the other brokers, but keeps the controller. */
    STRANDING(Loss.NOTHING),
    SPLIT(Loss.NOTHING),
    ONE_WAY_PARTITION(Loss.NOTHING),
    CONNECTION_RESET(Loss.NOTHING);

    /** What a fault destroys. */
    enum Loss {
        NOTHING,
        ONE_MEMORY,
        EVERY_MEMORY,
        ONE_DISK
    }

    final Loss loss;

    Fault(Loss loss) {
        this.loss = loss;
    }
}
