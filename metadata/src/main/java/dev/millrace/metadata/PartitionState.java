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
 * @param successor the replica to which the leader is about to hand over, or {@link #NO_LEADER}
 * @param latelyUnsynced the topic became synced while the ISR was below its minimum, where it still is; so a doubtful
 *     replica may lack committed records
 * @param uncleanEpoch the leader epoch that the last unclean election began, or -1
 */
public record PartitionState(
        List<Integer> replicas,
        List<Integer> isr,
        List<Integer> eligible,
        List<Integer> doubtful,
        int leader,
        int leaderEpoch,
        int partitionEpoch,
        int successor,
        boolean latelyUnsynced,
        int uncleanEpoch) {
    public static final int NO_LEADER = -1;

    /** With no hand-over or change of durability under way, and no unclean past. */
    public PartitionState(
            List<Integer> replicas,
            List<Integer> isr,
            List<Integer> eligible,
            List<Integer> doubtful,
            int leader,
            int leaderEpoch,
            int partitionEpoch) {
        this(replicas, isr, eligible, doubtful, leader, leaderEpoch, partitionEpoch, NO_LEADER, false, -1);
    }

    public int preferredLeader() {
        return replicas.get(0);
    }

    /** Whether the leader is to hold new writes, and tell {@link BrokerSession#drained} when it has none in flight. */
    public boolean isHandingOver() {
        return successor != NO_LEADER;
    }

    /** The doubtful replicas that had synced every committed record, and so lack at most a damaged last frame. */
    public List<Integer> trustedDoubtful(TopicSettings settings) {
        return settings.isSynced() && !latelyUnsynced ? doubtful : List.of();
    }

    public PartitionState withSuccessor(int nodeId) {
        return new PartitionState(
                replicas,
                isr,
                eligible,
                doubtful,
                leader,
                leaderEpoch,
                partitionEpoch,
                nodeId,
                latelyUnsynced,
                uncleanEpoch);
    }

    public PartitionState asLatelyUnsynced() {
        return new PartitionState(
                replicas, isr, eligible, doubtful, leader, leaderEpoch, partitionEpoch, successor, true, uncleanEpoch);
    }
}
