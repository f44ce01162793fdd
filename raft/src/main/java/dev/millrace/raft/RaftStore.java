package dev.millrace.raft;

import dev.millrace.proto.raft.HardState;
import dev.millrace.proto.raft.LogFrame;
import dev.millrace.proto.raft.Tip;
import dev.millrace.runtime.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out the core's writes, on the log's worker, and recovers what they left when the node starts. */
final class RaftStore implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(RaftStore.class);
    private static final int RESERVE_BLOCKS_MIN = 8;
    private static final int RESERVE_BLOCKS_MAX = 256;

    /** All of it is durable. */
    record Recovered(HardState state, RaftLog log) {}

    private final Disk disk;
    private final RaftFolder folder;
    private final RaftSettings settings;
    private final int reserveBytes;
    private long salt;
    private @Nullable LogFile file;

    RaftStore(Disk disk, RaftFolder folder, RaftSettings settings, long salt) {
        this.disk = disk;
        this.folder = folder;
        this.settings = settings;
        this.reserveBytes = reserveBytes(settings);
        this.salt = salt;
    }

    /** How much the log file sets aside at a time. A log that is often trimmed needs little. */
    static int reserveBytes(RaftSettings settings) {
        long blocks = settings.snapshotAfterBytes() / Disk.BLOCK_BYTES;
        return (int) Math.max(RESERVE_BLOCKS_MIN, Math.min(RESERVE_BLOCKS_MAX, blocks)) * Disk.BLOCK_BYTES;
    }

    Recovered recover() throws IOException {
        folder.prepare();
        List<Long> snapshotEnds = folder.snapshotEnds();
        if (!disk.exists(folder.logPath())) {
            if (!snapshotEnds.isEmpty()) {
                throw new IOException(folder.logPath() + " is missing, and this node's votes with it. If the other"
                        + " voters are well, start this node on an empty data folder.");
            }
            return startOver(HardState.getDefaultInstance());
        }
        List<LogFrame> frames = new ArrayList<>();
        file = LogFile.open(disk, folder.logPath(), reserveBytes, frames::add);
        HardState state = frames.get(frames.size() - 1).getState();
        RaftLog log = replay(frames);
        long snapshotEnd = snapshotEnds.stream().reduce(log.start(), Math::max);
        if (snapshotEnd == 0) {
            return durable(state, log);
        }
        try {
            return rebase(state, log, folder.readSnapshot(snapshotEnd));
        } catch (Snapshot.Damaged e) {
            return abandon(state, log, folder.snapshotPath(snapshotEnd) + " cannot be used: " + e.getMessage());
        }
    }

    void write(Write write) throws IOException {
        if (write.received().isPresent()) {
            folder.writeSnapshot(write.received().get());
        }
        if (write.startsLog()) {
            startLog(write.frame());
        } else {
            Objects.requireNonNull(file).append(write.frame());
        }
    }

    @Override
    public void close() throws IOException {
        if (file != null) {
            file.close();
            file = null;
        }
    }

    private static RaftLog replay(List<LogFrame> frames) {
        RaftLog log = new RaftLog(frames.get(0).getAfter());
        for (LogFrame frame : frames) {
            log.truncate(frame.getAfter().getEnd());
            frame.getEntriesList().forEach(log::append);
            log.commit(frame.getCommittedEnd());
        }
        return log;
    }

    /** A crash after a snapshot was stored, and before the log was trimmed, leaves the snapshot ahead. */
    private Recovered rebase(HardState logged, RaftLog log, Snapshot snapshot) throws IOException {
        boolean ahead = snapshot.end() > log.start();
        long term = snapshot.tip().getTerm();
        HardState state = term > logged.getTerm()
                ? logged.toBuilder().setTerm(term).clearVote().build()
                : logged;
        log.rebase(snapshot);
        if (ahead) {
            startLog(log.submit(log.start(), state));
        }
        return durable(state, log);
    }

    /** Drops the log, to fetch it again, but remembers its tip: others have counted on this node for those entries. */
    private Recovered abandon(HardState state, RaftLog log, String cause) throws IOException {
        if (settings.voters().keySet().equals(Set.of(settings.nodeId()))) {
            throw new IOException(cause + ". No other voter has a copy: restore the data folder from a backup.");
        }
        LOG.warn(
                "{}. Node {} fetches the metadata log again, and does not lead until it has", cause, settings.nodeId());
        Tip lostTip = Collections.max(List.of(log.tip(), state.getLostTip()), RaftLog.TIP_ORDER);
        Recovered empty = startOver(state.toBuilder().setLostTip(lostTip).build());
        folder.deleteAllSnapshots();
        return empty;
    }

    private Recovered startOver(HardState state) throws IOException {
        RaftLog log = new RaftLog(Tip.getDefaultInstance());
        startLog(log.submit(0, state));
        return durable(state, log);
    }

    private static Recovered durable(HardState state, RaftLog log) {
        log.submit(log.end(), state);
        log.synced();
        return new Recovered(state, log);
    }

    private void startLog(LogFrame first) throws IOException {
        close();
        folder.publish(folder.logPath(), draft -> LogFile.create(disk, draft, reserveBytes, salt++, first));
        file = LogFile.open(disk, folder.logPath(), reserveBytes, frame -> {});
        folder.deleteSnapshotsBelow(first.getAfter().getEnd());
    }
}
