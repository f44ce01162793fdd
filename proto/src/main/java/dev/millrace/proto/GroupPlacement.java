package dev.millrace.proto;

/** Where a group lives, as nodes and clients both work it out: its coordinator leads one partition of one topic. */
public final class GroupPlacement {
    /** The internal topic that holds groups and their offsets. */
    public static final String TOPIC = "__consumer_offsets";

    private GroupPlacement() {}

    /** The partition that Kafka would choose, so that its tools and recipes find the group's records. */
    public static int partitionOf(String group, int partitionCount) {
        int hash = group.hashCode();
        return (hash == Integer.MIN_VALUE ? 0 : Math.abs(hash)) % partitionCount;
    }
}
