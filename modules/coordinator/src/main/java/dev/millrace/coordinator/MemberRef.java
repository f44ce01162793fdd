package dev.millrace.coordinator;

import org.jspecify.annotations.Nullable;

/**
 * Who makes a call.
 *
 * @param instanceId of a static member
 * @param epoch its member epoch, or its generation in the classic protocol
 */
public record MemberRef(String memberId, @Nullable String instanceId, int epoch) {
    /** An operator, or a consumer of assigned partitions. */
    public static final MemberRef OUTSIDER = new MemberRef("", null, -1);

    public boolean isOutsider() {
        return epoch < 0 && memberId.isEmpty() && instanceId == null;
    }
}
