package dev.millrace.bench;

/**
 * The sizes of the trials of groups.
 *
 * @param joins how often a member joins a group that is at work
 * @param members how many join at once for {@code partitions}
 * @param seconds for how long commits are timed, in each of two conditions
 */
public record GroupPlan(int joins, int members, int partitions, int seconds) {
    private static final int JOINS_MAX = 1_000_000;
    private static final int MEMBERS_MAX = 10_000;

    /** Throws {@link IllegalArgumentException} for a value out of range. */
    public GroupPlan {
        Plan.within("The number of joins", joins, 1, JOINS_MAX);
        Plan.within("The member count", members, 1, MEMBERS_MAX);
        Plan.within("The partition count", partitions, members + 1, Plan.PARTITIONS_MAX);
        Plan.within("The duration", seconds, 1, Plan.SECONDS_MAX);
    }
}
