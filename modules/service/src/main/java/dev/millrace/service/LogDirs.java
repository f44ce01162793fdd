package dev.millrace.service;

import dev.millrace.proto.Result;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tells what any broker's data folder holds. On the loop. */
public interface LogDirs {
    /** This broker's, with every replica listed. */
    LogDir local();

    /**
     * Lists the replicas of these topics, or with null of all. The callback runs once, perhaps inside the call: with
     * {@code BROKER_NOT_AVAILABLE} at once if the broker is known to be down, or else when the time is up.
     */
    void describe(int nodeId, @Nullable Set<UUID> topics, long timeoutMs, Consumer<Result<LogDir>> callback);
}
