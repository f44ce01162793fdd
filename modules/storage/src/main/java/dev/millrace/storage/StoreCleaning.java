package dev.millrace.storage;

import java.nio.file.Path;
import java.util.function.Consumer;

/** The cleaner's view of a store's parts. */
record StoreCleaning(StoreParts parts, LogTable logs) implements CleanableStore {
    @Override
    public void watch(Consumer<CleanableLog> watcher) {
        parts.cleaning().watchWork(watcher);
        logs.all().forEach(log -> log.cleaning().notice());
    }

    @Override
    public long appendedBytes() {
        return parts.cleaning().appendedBytes();
    }

    @Override
    public long roomBytes() {
        return parts.space().rewriteRoomBytes();
    }

    @Override
    public Path scratchFolder() {
        return parts.folder().path().resolve("cleaner");
    }
}
