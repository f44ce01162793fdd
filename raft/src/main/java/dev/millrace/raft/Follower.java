package dev.millrace.raft;

import com.google.protobuf.ByteString;
import dev.millrace.proto.raft.Append;
import dev.millrace.proto.raft.Entry;
import dev.millrace.proto.raft.RaftMessage;
import dev.millrace.proto.raft.Receipt;
import dev.millrace.proto.raft.SnapshotPiece;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Copies the leader's log, as a voter or as an observer. */
final class Follower extends Role {
    /** Between the turns of a dead leader's survivors: ample for a pre-vote to arrive. */
    static final long STAGGER_MS = 20;

    private static final Logger LOG = LoggerFactory.getLogger(Follower.class);

    private final int leaderId;
    private final long patienceMs;
    private long heardMs;
    private ByteString partialSnapshot = ByteString.EMPTY;

    Follower(RaftCore core, int leaderId) {
        super(core);
        this.leaderId = leaderId;
        this.patienceMs = core.electionDelayMs();
    }

    @Override
    int leaderId() {
        return leaderId;
    }

    long heardMs() {
        return heardMs;
    }

    /** A little short of the time-out, since the first to time out may have missed the leader's last heartbeat. */
    @Override
    boolean vouchesForLeader() {
        return core.nowMs() - heardMs < settings.electionTimeoutMs() * 4 / 5;
    }

    @Override
    void expire() {
        core.seekLeader(0, "leader " + leaderId + " has been silent for " + (core.nowMs() - heardMs) + " ms");
    }

    @Override
    void resumed() {
        deadlineMs = core.nowMs() + patienceMs;
    }

    @Override
    void ruledOut(int peerId, String reason) {
        if (peerId == leaderId) {
            long turn = log.membership().getVotersList().stream()
                    .filter(voter -> voter.getNodeId() != leaderId && voter.getNodeId() < settings.nodeId())
                    .count();
            core.seekLeader(turn * STAGGER_MS, "leader " + leaderId + " " + reason);
        }
    }

    void append(Append append) {
        heard();
        if (!log.contains(append.getAfter())) {
            reject(append.getSequence(), retryEnd(append.getAfter().getEnd()));
            return;
        }
        long end = append.getAfter().getEnd();
        for (Entry entry : append.getEntriesList()) {
            if (end >= log.start() && end < log.end() && log.entry(end).getTerm() != entry.getTerm()) {
                log.truncate(end);
            }
            if (end == log.end()) {
                log.append(entry);
            }
            end++;
        }
        log.commit(Math.min(end, append.getCommittedEnd()));
        accept(append.getSequence(), end);
    }

    void snapshotPiece(SnapshotPiece piece) {
        heard();
        if (piece.getPosition() == 0) {
            partialSnapshot = ByteString.EMPTY;
        }
        if (piece.getPosition() != partialSnapshot.size()) {
            reject(piece.getSequence(), log.committedEnd());
            return;
        }
        partialSnapshot = partialSnapshot.concat(piece.getData());
        if (piece.getLast()) {
            install(piece.getSequence());
        } else {
            accept(piece.getSequence(), 0);
        }
    }

    private void install(long sequence) {
        byte[] bytes = partialSnapshot.toByteArray();
        partialSnapshot = ByteString.EMPTY;
        try {
            Snapshot snapshot = Snapshot.decode(bytes);
            if (snapshot.end() > log.committedEnd()) {
                LOG.info("Node {} installs leader {}'s snapshot to {}", settings.nodeId(), leaderId, snapshot.end());
                core.install(snapshot);
            }
            accept(sequence, snapshot.end());
        } catch (IOException e) {
            LOG.warn("Node {} refuses leader {}'s snapshot: {}", settings.nodeId(), leaderId, e.getMessage());
            reject(sequence, log.committedEnd());
        }
    }

    private void heard() {
        heardMs = core.nowMs();
        deadlineMs = heardMs + patienceMs;
    }

    /** Goes back a whole term at a time. */
    private long retryEnd(long rejectedEnd) {
        if (rejectedEnd > log.end()) {
            return log.end();
        }
        long term = log.tipAt(rejectedEnd).getTerm();
        long end = rejectedEnd;
        while (end > log.committedEnd() && log.entry(end - 1).getTerm() == term) {
            end--;
        }
        return end;
    }

    private void accept(long sequence, long end) {
        core.sendWhenDurable(
                leaderId, receipt(Receipt.newBuilder().setSequence(sequence).setEnd(end)));
        if (core.isWriting()) {
            // A slow disk must not look like a lost quorum.
            core.send(leaderId, receipt(Receipt.newBuilder()));
        }
    }

    private void reject(long sequence, long retryEnd) {
        core.send(
                leaderId,
                receipt(Receipt.newBuilder()
                        .setSequence(sequence)
                        .setRejected(true)
                        .setEnd(retryEnd)));
    }

    private static RaftMessage.Builder receipt(Receipt.Builder receipt) {
        return RaftMessage.newBuilder().setReceipt(receipt);
    }

    @Override
    public String toString() {
        return "follows " + leaderId;
    }
}
