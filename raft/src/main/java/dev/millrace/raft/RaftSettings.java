package dev.millrace.raft;

import dev.millrace.proto.Address;
import dev.millrace.runtime.Disk;
import java.util.Map;

/**
 * Who takes part, and how patiently. A node that is not among the voters observes.
 *
 * @param voters the initial voters, and their peer addresses
 * @param electionTimeoutMs the least silence from the leader that starts an election
 * @param snapshotAfterBytes how much log is applied between snapshots
 */
public record RaftSettings(
        int nodeId, Map<Integer, Address> voters, long heartbeatMs, long electionTimeoutMs, long snapshotAfterBytes) {
    public static RaftSettings defaults(int nodeId, Map<Integer, Address> voters) {
        return new RaftSettings(nodeId, voters, 100, 1000, 8 << 20);
    }

    /** How much room each file keeps beyond its content. A log that is often trimmed needs little. */
    int reserveBytes() {
        long blocks = snapshotAfterBytes / 8 / Disk.BLOCK_BYTES;
        return (int) Math.max(8, Math.min(1024, blocks)) * Disk.BLOCK_BYTES;
    }

    boolean isSoleVoter() {
        return voters.size() == 1 && voters.containsKey(nodeId);
    }
}
