package dev.millrace.metadata;

import java.util.List;

/**
 * Who holds a partition, and who may lead it.
 *
 * @param replicas in order of preference as leader
 * @param eligible outside the ISR, yet known to hold every committed record
 * @param doubtful would be in the ISR or eligible, had they not restarted uncleanly
 * @param leaderEpoch rises whenever the leader changes, to or from none too
 * @param partitionEpoch rises with every change
 */
public record PartitionState(
        List<Integer> replicas,
        List<Integer> isr,
        List<Integer> eligible,
        List<Integer> doubtful,
        int leader,
        int leaderEpoch,
        int partitionEpoch) {
    public static final int NO_LEADER = -1;
}
