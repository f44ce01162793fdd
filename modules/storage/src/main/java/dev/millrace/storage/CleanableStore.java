package dev.millrace.storage;

import java.nio.file.Path;
import java.util.function.Consumer;

/** A store as its one cleaner sees it. On the loop. */
public interface CleanableStore {
    /**
     * Names a log whenever there may be more to do for it: its policy was set, or it compacts and has a new start, a
     * new removal bound, newly stored batches or more {@link CleanableLog#cleanable} segments. The watcher may only
     * take note. It is told at once of the logs that compact already.
     */
    void watch(Consumer<CleanableLog> watcher);

    /** All that has been appended to logs that compact, since the store was opened. */
    long appendedBytes();

    /** How much the cleaner may write now. It includes part of the reserve, so that a full disk can be compacted. */
    long roomBytes();

    /** For the cleaner's own files. The store neither creates it nor looks inside. */
    Path scratchFolder();
}
