package dev.millrace.runtime.sim;

/** A machine's storage device, which outlives its processes: the files, and what is wrong with it. */
final class Drive {
    static final long ROOMY_BYTES = 1L << 40;

    final FileTree files;
    long capacityBytes = ROOMY_BYTES;
    boolean failsNextSync;
    int syncsFailed;
    int writesRefused;
    int readsFailed;

    Drive(FileTree files) {
        this.files = files;
    }

    /** Whether the sync that is about to happen fails. */
    boolean takeSyncFailure() {
        boolean fails = failsNextSync;
        failsNextSync = false;
        syncsFailed += fails ? 1 : 0;
        return fails;
    }
}
