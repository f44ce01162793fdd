package dev.millrace.storage;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.storage.CheckpointHead;
import dev.millrace.proto.storage.ManifestChanges;
import java.util.ArrayList;
import java.util.List;

/** What the logs have done since the last checkpoint began. */
final class Changes {
    private final List<LogSaving> changed = new ArrayList<>();
    private final List<PartitionId> deleted = new ArrayList<>();
    private final List<Segment> dropped = new ArrayList<>();
    private final List<Runnable> awaitingNext = new ArrayList<>();
    private final List<Runnable> awaitingBegun = new ArrayList<>();
    private boolean hurried;
    private long lastNumber;
    private long lastBegun;
    private long lastCommitted;
    private long lastWithBypass;

    /** Once for each log and checkpoint. */
    void addChanged(LogSaving log) {
        changed.add(log);
    }

    void addDeleted(PartitionId id) {
        deleted.add(id);
    }

    void addDropped(List<Segment> segments) {
        dropped.addAll(segments);
    }

    /** Files or a task wait for the next checkpoint, so it is not to wait for its interval. */
    void hurry() {
        hurried = true;
    }

    boolean isHurried() {
        return hurried;
    }

    /** Runs the task once a checkpoint has committed all changes so far. */
    void afterCommit(Runnable task) {
        awaitingNext.add(task);
    }

    /** Checkpoints and rewrites draw from one series, which keeps the names of their files apart. */
    long nextNumber() {
        return ++lastNumber;
    }

    /** A batch has skipped the journal. Any checkpoint from the returned number on makes it durable. */
    long addBypassed() {
        lastWithBypass = lastBegun + 1;
        return lastWithBypass;
    }

    /** The checkpoint that makes durable all that has skipped the journal so far. */
    long lastWithBypass() {
        return lastWithBypass;
    }

    boolean hasBypassedBatches() {
        return lastWithBypass > lastBegun;
    }

    boolean isEmpty() {
        return changed.isEmpty() && deleted.isEmpty();
    }

    /** The last checkpoint that committed. It wrote all that was planned under its number or a lower one. */
    long lastCommitted() {
        return lastCommitted;
    }

    void onCommitted(long checkpoint) {
        lastCommitted = checkpoint;
        lastBegun = checkpoint;
        lastNumber = Math.max(lastNumber, checkpoint);
    }

    /** The tasks that the checkpoint which has just committed sets free. */
    List<Runnable> takeCommitted() {
        List<Runnable> tasks = List.copyOf(awaitingBegun);
        awaitingBegun.clear();
        return tasks;
    }

    int changedLogs() {
        return changed.size();
    }

    boolean hasDeletedLogs() {
        return !deleted.isEmpty();
    }

    /** Hands everything to a checkpoint, and starts afresh. */
    Checkpoint drainInto(CheckpointHead head, long cacheLevel) {
        lastBegun = head.getNumber();
        var writes = new ArrayList<SegmentWrite>();
        ManifestChanges.Builder manifest = ManifestChanges.newBuilder();
        deleted.forEach(id -> manifest.addDeleted(id.toProto()));
        changed.forEach(log -> log.drainInto(head.getNumber(), writes, manifest));
        var checkpoint = new Checkpoint(head, writes, manifest.build(), List.copyOf(dropped), cacheLevel);
        changed.clear();
        deleted.clear();
        dropped.clear();
        awaitingBegun.addAll(awaitingNext);
        awaitingNext.clear();
        hurried = false;
        return checkpoint;
    }
}
