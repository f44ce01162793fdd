package dev.millrace.raft;

import dev.millrace.proto.raft.Append;
import dev.millrace.proto.raft.Entry;
import dev.millrace.proto.raft.Identity;
import dev.millrace.proto.raft.RaftMessage;
import dev.millrace.proto.raft.Receipt;
import dev.millrace.proto.raft.SnapshotPiece;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * The leader's stream to one follower or observer. It sends ahead of the receipts, within a window, and goes back when
 * one is a rejection.
 */
final class Replica {
    /** Nothing more is sent once this much awaits a receipt. */
    static final int IN_FLIGHT_BYTES_MAX = 4 << 20;
    /** A message is full at this size. One entry may exceed it. */
    static final int MESSAGE_BYTES = 512 << 10;

    static final long NEVER = Long.MIN_VALUE;

    private record InFlight(long sequence, int bytes) {}

    private final RaftCore core;
    private final RaftLog log;
    private final Identity identity;
    private final Deque<InFlight> inFlight = new ArrayDeque<>();
    private long inFlightBytes;
    private boolean linked;
    private boolean heartbeatDue;
    /** Rejections up to this sequence are of messages sent before the stream last went back. */
    private long rewoundSequence;

    private long answeredSequence;
    private long linkedMs;
    private long committedEndAtLink;
    private long sentEnd;
    private long sentCommittedEnd;
    private long matchedEnd;
    private @Nullable Snapshot snapshot;
    private int snapshotPosition;
    private long lastContactMs = NEVER;
    private long lastCaughtUpMs = NEVER;

    Replica(RaftCore core, Identity identity) {
        this.core = core;
        this.log = core.log();
        this.identity = identity;
    }

    Identity identity() {
        return identity;
    }

    boolean isLinked() {
        return linked;
    }

    /** How much of the leader's log it is known to have synced. */
    long matchedEnd() {
        return matchedEnd;
    }

    /** The latest message of this term that it has answered, and so had while it followed this leader. */
    long answeredSequence() {
        return answeredSequence;
    }

    long lastContactMs() {
        return lastContactMs;
    }

    long lastCaughtUpMs() {
        return lastCaughtUpMs;
    }

    /** Whether it is linked, and has answered within half an election time-out. */
    boolean isResponsive() {
        return linked && lastContactMs > core.nowMs() - core.settings().electionTimeoutMs() / 2;
    }

    /** Whether it has caught up, on a link that has lasted: two processes with one node id keep ousting each other. */
    boolean isFitToVote() {
        return isResponsive()
                && matchedEnd >= Math.max(1, committedEndAtLink)
                && core.nowMs() - linkedMs >= core.settings().electionTimeoutMs();
    }

    /** Starts the stream on a new link, on the guess that the peer lacks nothing. */
    void link() {
        linked = true;
        linkedMs = core.nowMs();
        committedEndAtLink = log.committedEnd();
        inFlight.clear();
        inFlightBytes = 0;
        matchedEnd = 0;
        rewind(log.end());
    }

    void unlink() {
        linked = false;
        snapshot = null;
    }

    void heartbeat() {
        heartbeatDue = true;
    }

    void receipt(Receipt receipt) {
        lastContactMs = core.nowMs();
        answeredSequence = Math.max(answeredSequence, receipt.getSequence());
        while (!inFlight.isEmpty() && inFlight.getFirst().sequence() <= receipt.getSequence()) {
            inFlightBytes -= inFlight.removeFirst().bytes();
        }
        if (!receipt.getRejected()) {
            matchedEnd = Math.max(matchedEnd, receipt.getEnd());
            if (matchedEnd >= log.committedEnd()) {
                lastCaughtUpMs = lastContactMs;
            }
        } else if (receipt.getSequence() > rewoundSequence) {
            rewind(receipt.getEnd());
        }
    }

    /** Sends what the window allows, and news of a commit or a heartbeat whatever the window. */
    void flush() {
        if (!linked) {
            return;
        }
        while (inFlightBytes < IN_FLIGHT_BYTES_MAX && sentEnd < sendableEnd()) {
            sendNext(MESSAGE_BYTES);
        }
        if (heartbeatDue || (sentEnd >= log.start() && sentCommittedEnd < Math.min(sentEnd, log.committedEnd()))) {
            sendNext(0);
        }
    }

    /** An observer gets only committed entries, so it never holds a founding that does not last. */
    private long sendableEnd() {
        return core.isVoter(identity) ? log.end() : log.committedEnd();
    }

    private void rewind(long end) {
        sentEnd = Math.min(end, sendableEnd());
        sentCommittedEnd = 0;
        snapshot = null;
        rewoundSequence = core.nextSequence();
        heartbeatDue = true;
    }

    private void sendNext(int bytesMax) {
        long sequence = core.nextSequence();
        RaftMessage.Builder message = RaftMessage.newBuilder();
        int bytes = sentEnd < log.start()
                ? message.setSnapshotPiece(nextPiece(sequence, bytesMax))
                        .getSnapshotPiece()
                        .getSerializedSize()
                : message.setAppend(nextAppend(sequence, bytesMax)).getAppend().getSerializedSize();
        if (bytesMax > 0) {
            inFlight.add(new InFlight(sequence, bytes));
            inFlightBytes += bytes;
        }
        heartbeatDue = false;
        core.send(identity.getNodeId(), message);
    }

    private Append nextAppend(long sequence, int bytesMax) {
        Append.Builder append = Append.newBuilder().setSequence(sequence).setAfter(log.tipAt(sentEnd));
        long end = sendableEnd();
        int bytes = 0;
        while (sentEnd < end && bytes < bytesMax) {
            Entry entry = log.entry(sentEnd++);
            append.addEntries(entry);
            bytes += entry.getSerializedSize();
        }
        sentCommittedEnd = Math.min(sentEnd, log.committedEnd());
        return append.setCommittedEnd(sentCommittedEnd).build();
    }

    /** A transfer keeps to the snapshot that it began with, so newer ones cannot starve it. */
    private SnapshotPiece nextPiece(long sequence, int bytesMax) {
        if (snapshot == null) {
            snapshot = log.snapshot().orElseThrow();
            snapshotPosition = 0;
        }
        int size = snapshot.bytes().size();
        int endPosition = snapshotPosition + Math.min(bytesMax, size - snapshotPosition);
        SnapshotPiece piece = SnapshotPiece.newBuilder()
                .setSequence(sequence)
                .setPosition(snapshotPosition)
                .setData(snapshot.bytes().substring(snapshotPosition, endPosition))
                .setLast(endPosition == size)
                .build();
        snapshotPosition = endPosition;
        if (piece.getLast()) {
            sentEnd = snapshot.end();
            snapshot = null;
        }
        return piece;
    }
}
