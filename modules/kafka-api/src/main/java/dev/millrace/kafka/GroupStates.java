package dev.millrace.kafka;

import dev.millrace.coordinator.GroupListing;

/** Kafka's words for a group's state and kind. */
final class GroupStates {
    /** Of a group that does not exist. */
    static final String DEAD = "Dead";

    private GroupStates() {}

    static String name(GroupListing.State state) {
        return switch (state) {
            case EMPTY -> "Empty";
            case PREPARING_REBALANCE -> "PreparingRebalance";
            case COMPLETING_REBALANCE -> "CompletingRebalance";
            case RECONCILING -> "Reconciling";
            case STABLE -> "Stable";
        };
    }

    static String name(GroupListing.Kind kind) {
        return switch (kind) {
            case CLASSIC -> "classic";
            case CONSUMER -> "consumer";
        };
    }
}
