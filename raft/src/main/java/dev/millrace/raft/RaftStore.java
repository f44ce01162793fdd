package dev.millrace.raft;

import dev.millrace.proto.raft.HardState;
import dev.millrace.proto.raft.LogFrame;
import dev.millrace.proto.raft.Tip;
import dev.millrace.runtime.Disk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out the core's writes, on the log's worker, and recovers what they left when the node starts. */
final class RaftStore {
    static final String LOG_NAME = "log";
    static final String SNAPSHOT_NAME = "snapshot";

    private static final Logger LOG = LoggerFactory.getLogger(RaftStore.class);

    /** It is durable after the first {@link #flush}. */
    record Recovered(HardState state, RaftLog log) {}

    private final RaftSettings settings;
    private final RaftMeters meters;
    private final MirroredFile logCopies;
    private final MirroredFile snapshotCopies;
    private final LogFile logFile;
    private final SnapshotFile snapshots;

    // What the files are to hold. The entries are shared with the core's log.
    private HardState state = HardState.getDefaultInstance();
    private RaftLog log = new RaftLog(Tip.getDefaultInstance());

    // What they still lack of that.
    private Optional<Snapshot> snapshotDue = Optional.empty();
    private Optional<LogFrame> frameDue = Optional.empty();
    private boolean rewriteDue;

    RaftStore(Disk disk, Path folder, RaftSettings settings, RaftMeters meters, long seed) {
        this.meters = meters;
        this.settings = settings;
        this.logCopies = new MirroredFile(disk, folder, LOG_NAME, settings.reserveBytes(), meters.copiesMended());
        this.snapshotCopies =
                new MirroredFile(disk, folder, SNAPSHOT_NAME, settings.reserveBytes(), meters.copiesMended());
        this.logFile = new LogFile(logCopies, seed);
        this.snapshots = new SnapshotFile(snapshotCopies);
    }

    SnapshotFile snapshots() {
        return snapshots;
    }

    /**
     * Reads the files. What they lack is written by the next {@link #flush}.
     *
     * @param newLogId what a log is called if one has to be started
     */
    Recovered recover(boolean hasJoined, UUID newLogId) throws IOException {
        List<LogFrame> frames = logFile.recover();
        snapshotDue = snapshots.recover();
        if (frames.isEmpty()) {
            startLog(hasJoined || snapshotDue.isPresent(), newLogId);
        } else {
            log = new RaftLog(frames.get(0).getAfter());
            frames.forEach(this::replay);
        }
        if (state.getSelf().getNodeId() != settings.nodeId()) {
            throw new IOException(
                    logCopies + " belong to node " + state.getSelf().getNodeId() + ". Delete their folder,"
                            + " and node " + settings.nodeId() + " copies the log from the leader.");
        }
        if (snapshots.end() < log.start()) {
            abandonLog();
        }
        snapshotDue.ifPresent(this::rebase);
        return new Recovered(state, log.syncedCopy());
    }

    /** Takes the write on. It is durable after the next {@link #flush} that returns. */
    void stage(Write write) {
        if (write.received().isPresent()) {
            snapshotDue = write.received();
        }
        if (write.startsLog()) {
            log = new RaftLog(write.frame().getAfter());
            rewriteDue = true;
        }
        replay(write.frame());
        frameDue = Optional.of(write.frame());
    }

    /**
     * Makes all that was recovered or staged durable. Returns false if the log is living off its reserve.
     *
     * @throws NoRoom if it is to be called again later
     */
    boolean flush() throws IOException {
        if (snapshotDue.isPresent()) {
            snapshots.store(snapshotDue.get());
            snapshotDue = Optional.empty();
        }
        logCopies.settle();
        if (rewriteDue || (frameDue.isPresent() && !logFile.append(frameDue.get()))) {
            rewriteDue = true;
            // A snapshot that the core has not built on yet already makes room.
            long start = Math.max(log.start(), Math.min(snapshots.end(), log.committedEnd()));
            logFile.rewrite(log.submit(start, state));
            rewriteDue = false;
        }
        frameDue = Optional.empty();
        return logFile.topUpReserve();
    }

    /** Mends a damaged copy of the log. */
    void scrub() throws IOException {
        logCopies.scrub();
    }

    private void replay(LogFrame frame) {
        log.replay(frame);
        state = frame.getState();
    }

    /** Whatever an earlier log promised is forgotten, so this one goes by a new name, whose votes do not count yet. */
    private void startLog(boolean hadOne, UUID logId) throws IOException {
        HardState.Builder fresh = HardState.newBuilder().setSelf(Identities.of(settings.nodeId(), logId));
        if (hadOne) {
            reportLoss(logCopies, "has forgotten its votes: it copies the log, and observes until it is swapped in");
            fresh.setLostTip(Tip.getDefaultInstance());
        }
        state = fresh.build();
        rewriteDue = true;
    }

    /** Drops the log, to fetch it again, but remembers its tip: others have counted on this node for those entries. */
    private void abandonLog() throws IOException {
        reportLoss(snapshotCopies, "fetches the metadata log again, and does not lead until it has");
        Tip lostTip = Collections.max(List.of(log.tip(), state.getLostTip()), RaftLog.TIP_ORDER);
        state = state.toBuilder().setLostTip(lostTip).build();
        log = new RaftLog(Tip.getDefaultInstance());
        rewriteDue = true;
    }

    private void reportLoss(MirroredFile lost, String cure) throws IOException {
        if (settings.isSoleVoter()) {
            throw new IOException(lost + " are both damaged or missing, and no other voter has a copy. Nothing has been"
                    + " changed: restore the data folder from a backup.");
        }
        LOG.error("{} are both damaged or missing. Node {} {}", lost, settings.nodeId(), cure);
        meters.filesLost().increment();
        logCopies.keepEvidence();
        snapshotCopies.keepEvidence();
    }

    /** A crash after a snapshot was stored, and before the log was trimmed, leaves the snapshot ahead. */
    private void rebase(Snapshot snapshot) {
        rewriteDue |= snapshot.end() > log.start();
        if (snapshot.tip().getTerm() > state.getTerm()) {
            state = state.toBuilder()
                    .setTerm(snapshot.tip().getTerm())
                    .clearVote()
                    .build();
        }
        log.rebase(snapshot);
    }
}
