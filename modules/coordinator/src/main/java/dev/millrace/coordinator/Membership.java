package dev.millrace.coordinator;

import dev.millrace.proto.PartitionId;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a heartbeat.
 *
 * @param assignment all that the member may read, or null if it owns just that. It must give up the rest, and say so
 */
public record Membership(
        String memberId,
        int epoch,
        int heartbeatIntervalMs,
        @Nullable Set<PartitionId> assignment) {}
