package dev.millrace.coordinator;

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
    public static final GroupSettings DEFAULTS =
            new GroupSettings(1_000, 1_800_000, 45_000, 1_000, 0, 10_000, 4_096, 7 * 86_400_000L, 600_000);
}
