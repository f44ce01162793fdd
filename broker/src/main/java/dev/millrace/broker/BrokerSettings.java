package dev.millrace.broker;

import java.util.concurrent.TimeUnit;

/**
 * How a broker replicates, and looks after its logs.
 *
 * @param replicaLagMs how long a follower may hold up a write before it leaves the ISR
 * @param replicaAbsenceMs how long a follower that is away keeps tombstones from being removed
 * @param retentionCheckMs the longest time between two looks at a log with records that will expire
 */
public record BrokerSettings(long replicaLagMs, long replicaAbsenceMs, long retentionCheckMs) {
    public static final BrokerSettings DEFAULTS = new BrokerSettings(2000);

    /** With the defaults for the rest. */
    public BrokerSettings(long replicaLagMs) {
        this(replicaLagMs, TimeUnit.DAYS.toMillis(1), TimeUnit.MINUTES.toMillis(5));
    }
}
