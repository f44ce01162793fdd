package dev.millrace.chaos;

/** What a {@link Nemesis} does to a cluster. */
public enum Fault {
    KILL,
    KILL_ALL,
    KILL_IN_FILE_OPERATION,
    POWER_CUT,
    POWER_CUT_ALL,
    POWER_CUT_IN_FILE_OPERATION,
    POWER_CUT_IN_RECOVERY,
    PLANNED_STOP,
    PAUSE,
    ISOLATION,
    SPLIT,
    ONE_WAY_PARTITION,
    CONNECTION_RESET
}
