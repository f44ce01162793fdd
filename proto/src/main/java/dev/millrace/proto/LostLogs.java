package dev.millrace.proto;

import java.util.List;

/**
 * The logs of a data folder that damage may have robbed of records that were synced. Each is still a log that its
 * replica once had, but no longer vouches for what was committed.
 *
 * @param all whether the damage cannot be pinned on particular logs
 */
public record LostLogs(boolean all, List<PartitionId> ids) {
    public static final LostLogs NONE = new LostLogs(false, List.of());
    public static final LostLogs ALL = new LostLogs(true, List.of());
}
