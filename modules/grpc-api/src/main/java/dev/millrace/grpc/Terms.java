package dev.millrace.grpc;

import dev.millrace.broker.Logs;
import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.Join;
import dev.millrace.proto.v1.Resume;

/**
 * A member's {@code Join}, checked, and with its defaults filled in.
 *
 * @param startAt an edge, as {@link Logs#findOffset} takes it
 */
record Terms(
        Join join,
        long startAt,
        int ackTimeoutMs,
        int sessionTimeoutMs,
        int graceMs,
        int maxBytes,
        boolean wantsBatches) {
    static final int ACK_TIMEOUT_MS = 300_000;

    /** Short, since the heartbeats come from a node and not from the client. */
    static final int SESSION_TIMEOUT_MS = 10_000;

    /** Long enough for a restart. */
    static final int STATIC_SESSION_TIMEOUT_MS = 45_000;

    private static final int MEMBER_ID_LENGTH_MAX = 64;

    static Terms of(Join join) {
        GroupFields.group(join.getGroup());
        GroupFields.subscription(join.getSubscription());
        if (join.hasResume()) {
            check(join.getResume());
        }
        int sessionTimeoutMs = Fields.orDefault(
                "session_timeout_ms",
                join.getSessionTimeoutMs(),
                join.getInstanceId().isEmpty() ? SESSION_TIMEOUT_MS : STATIC_SESSION_TIMEOUT_MS);
        return new Terms(
                join,
                join.getStartAt() == Edge.EDGE_UNSPECIFIED ? Logs.EARLIEST : Fields.time(join.getStartAt()),
                Fields.orDefault("ack_timeout_ms", join.getAckTimeoutMs(), ACK_TIMEOUT_MS),
                sessionTimeoutMs,
                Math.min(
                        sessionTimeoutMs,
                        Fields.orDefault("grace_ms", join.getResume().getGraceMs(), 0)),
                Fields.maxBytes(join.getMaxBytes()),
                Fields.wantsBatches(join.getFormat()));
    }

    private static void check(Resume resume) {
        int length = resume.getMemberId().length();
        BadRequest.unless(
                length > 0 && length <= MEMBER_ID_LENGTH_MAX,
                "resume.member_id has " + length + " characters; give 1 to " + MEMBER_ID_LENGTH_MAX);
        Fields.notNegative("stream_number", resume.getStreamNumber());
        BadRequest.unless(
                Fields.notNegative("member_epoch", resume.getMemberEpoch()) > 0 || resume.getOwnedCount() == 0,
                "a member that joins anew owns nothing; give its member_epoch, or leave owned empty");
    }

    String group() {
        return join.getGroup();
    }

    boolean isStatic() {
        return !join.getInstanceId().isEmpty();
    }
}
