package dev.millrace.client.internal.group;

import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.Join;
import dev.millrace.proto.v1.Resume;

/**
 * The terms on which a member joins, commits and reads.
 *
 * @param memberId unique, and kept when the member joins anew, so that the coordinator frees what it held at once
 * @param instanceId empty unless the member is static
 * @param graceMs how long its partitions wait once its stream has broken, and so the longest lease
 * @param commitIntervalMs between automatic commits, or {@link #MANUAL}
 * @param commitTimeoutMs how long a commit is tried
 * @param failsOnLoss whether a poll throws, rather than read on, when the log has lost the member's place
 */
public record MemberSettings(
        String group,
        String memberId,
        String clientId,
        String instanceId,
        String assignor,
        Edge startAt,
        int sessionTimeoutMs,
        int graceMs,
        long processingTimeoutMs,
        long commitIntervalMs,
        long commitTimeoutMs,
        boolean failsOnLoss) {
    public static final long MANUAL = 0;

    public boolean commitsByItself() {
        return commitIntervalMs != MANUAL;
    }

    Join.Builder toJoin() {
        // A member that is slow leaves by itself, so the coordinator's limit only backs that up, and must come later.
        long ackTimeoutMs = processingTimeoutMs + commitTimeoutMs + sessionTimeoutMs;
        return Join.newBuilder()
                .setGroup(group)
                .setClientId(clientId)
                .setInstanceId(instanceId)
                .setAssignor(assignor)
                .setStartAt(startAt)
                .setSessionTimeoutMs(sessionTimeoutMs)
                .setAckTimeoutMs((int) Math.min(ackTimeoutMs, Integer.MAX_VALUE))
                .setManualCommit(true)
                .setAssignmentsOnly(true)
                .setResume(Resume.newBuilder().setMemberId(memberId).setGraceMs(graceMs));
    }
}
