package dev.millrace.chaos.sim;

import dev.millrace.chaos.history.GroupHistory;

/**
 * What the members of one group have in common.
 *
 * @param startsAtEnd whether they begin at a partition's end where the group has no offset
 * @param cooperative whether those of the classic protocol keep their partitions while they join again
 */
record GroupTerms(
        SimulatedCluster cluster,
        GroupTopics topics,
        String name,
        GroupHistory history,
        boolean startsAtEnd,
        boolean cooperative) {
    void count(RarePath path) {
        cluster.tally().add(path, 1);
    }
}
