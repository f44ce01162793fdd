package dev.millrace.storage.cleaner;

import dev.millrace.records.BatchFilter;
import dev.millrace.records.RecordCursor;
import dev.millrace.runtime.Clock;
import dev.millrace.runtime.Disk;
import java.nio.file.Path;

/** The tools of the cleaner's worker, which all passes share. */
record Workshop(Effort effort, Scratch scratch, SharedCursor cursor, RecordCursor records, BatchFilter filter) {
    /** The largest batch that replicas pass to each other. */
    private static final int MAX_BATCH_BYTES = 100 << 20;

    static Workshop of(Clock clock, Disk disk, Path scratchFolder) {
        var effort = new Effort(clock);
        return new Workshop(
                effort,
                new Scratch(disk, scratchFolder),
                new SharedCursor(effort),
                new RecordCursor(),
                new BatchFilter(MAX_BATCH_BYTES));
    }
}
