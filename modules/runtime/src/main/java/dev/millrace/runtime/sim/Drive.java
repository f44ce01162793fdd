package dev.millrace.runtime.sim;

/** A machine's storage device, which outlives its processes: the files, and what is wrong with it. */
final class Drive {
    static final long ROOMY_BYTES = 1L << 40;

    final FileTree files;
    final SimStores stores = new SimStores();
    long capacityBytes = ROOMY_BYTES;
    private int syncsUntilFailure;
    private Runnable onSyncFailure = () -> {};

    Drive(FileTree files) {
        this.files = files;
    }

    /** Counting from 1; 0 for none. */
    void failSync(int n, Runnable onFailure) {
        syncsUntilFailure = n;
        onSyncFailure = onFailure;
    }

    /** Whether the sync that is about to happen fails. */
    boolean takeSyncFailure() {
        boolean fails = syncsUntilFailure > 0 && --syncsUntilFailure == 0;
        if (fails) {
            onSyncFailure.run();
        }
        return fails;
    }
}
