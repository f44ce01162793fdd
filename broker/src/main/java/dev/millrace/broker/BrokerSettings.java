package dev.millrace.broker;

import dev.millrace.metadata.settings.Settings;

/**
 * How a broker replicates, and looks after its logs.
 *
 * @param replicaLagMs how long a follower may hold up a write before it leaves the ISR
 * @param replicaAbsenceMs how long a follower that is away keeps tombstones from being removed
 * @param retentionCheckMs the longest time between two looks at a log with records that will expire
 */
public record BrokerSettings(long replicaLagMs, long replicaAbsenceMs, long retentionCheckMs) {
    public static final BrokerSettings DEFAULTS = new BrokerSettings(Settings.REPLICA_LAG_MS.byDefault());

    /** With the defaults for the rest. */
    public BrokerSettings(long replicaLagMs) {
        this(replicaLagMs, Settings.REPLICA_ABSENCE_MS.byDefault(), Settings.RETENTION_CHECK_MS.byDefault());
    }
}
