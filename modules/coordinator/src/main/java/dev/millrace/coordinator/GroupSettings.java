package dev.millrace.coordinator;

import dev.millrace.metadata.settings.Settings;
import java.util.concurrent.TimeUnit;

/**
 * How groups are coordinated.
 *
 * @param sessionTimeoutMs of a member of the consumer protocol that names none
 * @param heartbeatIntervalMs of a member of the consumer protocol, in a settled group
 * @param initialRebalanceDelayMs how long an empty classic group waits for more members
 */
public record GroupSettings(
        int sessionTimeoutMsMin,
        int sessionTimeoutMsMax,
        int sessionTimeoutMs,
        int heartbeatIntervalMs,
        int initialRebalanceDelayMs,
        int membersMax,
        int metadataBytesMax,
        long offsetsRetentionMs,
        long retentionCheckIntervalMs) {
    public static final GroupSettings DEFAULTS = new GroupSettings(
            Settings.GROUP_SESSION_MS_MIN.byDefault(),
            Settings.GROUP_SESSION_MS_MAX.byDefault(),
            Settings.GROUP_SESSION_MS.byDefault(),
            Settings.GROUP_HEARTBEAT_MS.byDefault(),
            Settings.GROUP_INITIAL_DELAY_MS.byDefault(),
            Settings.GROUP_MEMBERS_MAX.byDefault(),
            Settings.OFFSET_METADATA_BYTES_MAX.byDefault(),
            TimeUnit.MINUTES.toMillis(Settings.OFFSETS_RETENTION_MINUTES.byDefault()),
            Settings.OFFSETS_RETENTION_CHECK_MS.byDefault());
}
