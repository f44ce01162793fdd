package dev.millrace.broker;

/**
 * How a broker replicates.
 *
 * @param replicaLagMs how long a follower may hold up a write before it leaves the ISR
 */
public record BrokerSettings(long replicaLagMs) {
    public static final BrokerSettings DEFAULTS = new BrokerSettings(2000);
}
