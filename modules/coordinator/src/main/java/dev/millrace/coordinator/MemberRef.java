package dev.millrace.coordinator;

import org.jspecify.annotations.Nullable;

/**
 * Who makes a call.
 *
 * @param instanceId of a static member
 * @param epoch its member epoch, or its generation in the classic protocol
 * @param stream rises with each stream of a member that resumes. Once one has been heard, those before it are fenced
 */
public record MemberRef(String memberId, @Nullable String instanceId, int epoch, int stream) {
    /** An operator, or a consumer of assigned partitions. */
    public static final MemberRef OUTSIDER = new MemberRef("", null, -1);

    public MemberRef(String memberId, @Nullable String instanceId, int epoch) {
        this(memberId, instanceId, epoch, 0);
    }

    public boolean isOutsider() {
        return epoch < 0 && memberId.isEmpty() && instanceId == null;
    }
}
