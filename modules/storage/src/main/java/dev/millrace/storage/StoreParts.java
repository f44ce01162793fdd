package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Worker;
import java.io.IOException;
import java.util.function.Consumer;

/**
 * What all the logs of a store share.
 *
 * @param checkpointFiles for jobs on the checkpoint worker
 * @param onSyncFailed takes the folder offline, for a sync or a write that is not to be retried
 */
record StoreParts(
        Loop loop,
        Disk disk,
        DataFolder folder,
        Sizes sizes,
        Journal journal,
        Bypass bypass,
        SlabCache cache,
        Changes changes,
        FreeSpace space,
        CleaningWatchers cleaning,
        ColdReads reads,
        Worker checkpointWorker,
        CheckpointFiles checkpointFiles,
        Consumer<IOException> onSyncFailed) {}
