package dev.millrace.raft;

import java.util.List;
import java.util.UUID;

/** The quorum as one node sees it. {@code committedEnd} is the offset after the last committed entry. */
public record QuorumStatus(int leaderId, long term, long committedEnd, List<Member> voters, List<Member> observers) {
    /** The storage id of a voter that is being swapped. */
    public static final UUID VACANT = new UUID(0, 0);

    /** The end of a member's log, and wall times of the last contact and catch-up; each is -1 where unknown. */
    public record Member(int nodeId, UUID storageId, long end, long lastContactMs, long lastCaughtUpMs) {}
}
