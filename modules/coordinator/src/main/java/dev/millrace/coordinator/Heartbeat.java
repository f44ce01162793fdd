package dev.millrace.coordinator;

import dev.millrace.proto.PartitionId;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A member's word to its group. A null field, or a time-out of -1, is as it was last given; on joining, the default.
 *
 * @param member with the epoch that it last heard, or one of the constants. A joiner with no id is given one
 * @param sessionTimeoutMs a member that names it may count on its partitions for that long from each accepted heartbeat
 * @param rebalanceTimeoutMs how long it may take to give up a partition
 * @param pattern a regular expression in RE2's syntax, which must match a whole topic name; empty for none
 * @param owned all that it still reads
 * @param maxWaitMs if there is no news, the answer waits this long for some, or until the member's next heartbeat
 */
public record Heartbeat(
        String group,
        MemberRef member,
        String clientId,
        String clientHost,
        @Nullable String rack,
        int sessionTimeoutMs,
        int rebalanceTimeoutMs,
        @Nullable List<String> topics,
        @Nullable String pattern,
        @Nullable String assignor,
        @Nullable Set<PartitionId> owned,
        long maxWaitMs) {
    public static final int JOIN = 0;
    public static final int LEAVE = -1;

    /** A static member leaves, and its partitions wait for it until its session ends. */
    public static final int LEAVE_FOR_NOW = -2;
}
