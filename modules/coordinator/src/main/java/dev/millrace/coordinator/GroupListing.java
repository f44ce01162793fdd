package dev.millrace.coordinator;

/**
 * A group, in brief. One that only stores offsets is classic and empty.
 *
 * @param protocolType "consumer", or what other users of the classic protocol call themselves; empty if none has joined
 */
public record GroupListing(String name, Kind kind, String protocolType, State state, int memberCount) {
    /** The protocol by which its members share partitions. */
    public enum Kind {
        CLASSIC,
        CONSUMER
    }

    /** Kafka's states. The two of a rebalance are classic, and {@code RECONCILING} is the consumer protocol's. */
    public enum State {
        EMPTY,
        PREPARING_REBALANCE,
        COMPLETING_REBALANCE,
        RECONCILING,
        STABLE
    }
}
