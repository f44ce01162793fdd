package dev.millrace.storage;

import dev.millrace.proto.PartitionId;
import java.util.function.Consumer;

/** Who hears of the compaction of a store's logs: the cleaner of what there is to do, the broker of what is done. */
final class CleaningWatchers {
    private Consumer<CleanableLog> onWork = log -> {};
    private Consumer<PartitionId> onCleaned = id -> {};
    private long appendedBytes;
    private boolean stopped;

    void watchWork(Consumer<CleanableLog> watcher) {
        onWork = watcher;
    }

    void watchCleaned(Consumer<PartitionId> watcher) {
        onCleaned = watcher;
    }

    void notice(CleanableLog log) {
        if (!stopped) {
            onWork.accept(log);
        }
    }

    /** To a log that compacts. */
    void onAppended(int bytes) {
        appendedBytes += bytes;
    }

    long appendedBytes() {
        return appendedBytes;
    }

    void onCleaned(CleanableLog log) {
        if (!log.isGone()) {
            onCleaned.accept(log.id());
        }
    }

    /** When the store closes or goes offline. */
    void stop() {
        stopped = true;
    }

    boolean isStopped() {
        return stopped;
    }
}
