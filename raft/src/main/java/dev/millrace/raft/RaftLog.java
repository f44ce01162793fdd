package dev.millrace.raft;

import dev.millrace.proto.raft.Entry;
import dev.millrace.proto.raft.HardState;
import dev.millrace.proto.raft.LogFrame;
import dev.millrace.proto.raft.Membership;
import dev.millrace.proto.raft.Tip;
import dev.millrace.runtime.BrokenInvariant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** The log in memory: the latest snapshot, the entries after it, and how much of that is synced and committed. */
final class RaftLog {
    /** Orders logs by how up to date they are. */
    static final Comparator<Tip> TIP_ORDER =
            Comparator.comparingLong(Tip::getTerm).thenComparingLong(Tip::getEnd);

    private final List<Entry> entries = new ArrayList<>();
    /** By the offset from which each is in force. */
    private final NavigableMap<Long, Membership> memberships = new TreeMap<>();

    private Optional<Snapshot> snapshot = Optional.empty();
    private Tip base;
    private long committedEnd;
    private long syncedEnd;
    /** The end of what has been given to the disk, synced or not. */
    private long submittedEnd;

    /** A log that has no entries after the given prefix. */
    RaftLog(Tip base) {
        this.base = base;
    }

    long start() {
        return base.getEnd();
    }

    long end() {
        return start() + entries.size();
    }

    long committedEnd() {
        return committedEnd;
    }

    long syncedEnd() {
        return syncedEnd;
    }

    long submittedEnd() {
        return submittedEnd;
    }

    Optional<Snapshot> snapshot() {
        return snapshot;
    }

    Tip tip() {
        return tipAt(end());
    }

    /** The tip of the prefix that ends there, from {@link #start} to {@link #end}. */
    Tip tipAt(long end) {
        return end == start()
                ? base
                : Tip.newBuilder().setEnd(end).setTerm(entry(end - 1).getTerm()).build();
    }

    /** Whether a leader's log with this prefix agrees with ours that far. It always does within the snapshot. */
    boolean contains(Tip prefix) {
        long end = prefix.getEnd();
        return end < start() || (end <= end() && tipAt(end).equals(prefix));
    }

    Entry entry(long offset) {
        return entries.get(Math.toIntExact(offset - start()));
    }

    /** The latest, committed or not. It has no cluster id and no voters while the log is empty. */
    Membership membership() {
        return membershipAt(end());
    }

    Membership membershipAt(long end) {
        Map.Entry<Long, Membership> inForce = memberships.floorEntry(end);
        return inForce == null ? Membership.getDefaultInstance() : inForce.getValue();
    }

    boolean isMembershipCommitted() {
        return memberships.higherKey(committedEnd) == null;
    }

    void append(Entry entry) {
        entries.add(entry);
        if (entry.hasMembership()) {
            memberships.put(end(), entry.getMembership());
        }
    }

    void truncate(long end) {
        if (end < committedEnd) {
            throw new BrokenInvariant("Cutting the log at " + end + " would lose entries committed to " + committedEnd);
        }
        entries.subList(Math.toIntExact(end - start()), entries.size()).clear();
        memberships.tailMap(end, false).clear();
        syncedEnd = Math.min(syncedEnd, end);
        submittedEnd = Math.min(submittedEnd, end);
    }

    /** Never moves back. */
    void commit(long end) {
        if (end > end()) {
            throw new BrokenInvariant("Committing to " + end + " in a log that ends at " + end());
        }
        committedEnd = Math.max(committedEnd, end);
    }

    /** Puts a snapshot, no older than the last, in place of what it covers. Later entries stay if they follow on. */
    void rebase(Snapshot newer) {
        if (contains(newer.tip())) {
            entries.subList(0, Math.toIntExact(newer.end() - start())).clear();
        } else {
            truncate(Math.max(start(), committedEnd));
            entries.clear();
        }
        memberships.headMap(newer.end(), true).clear();
        memberships.put(newer.end(), newer.body().getMembership());
        snapshot = Optional.of(newer);
        base = newer.tip();
        commit(newer.end());
    }

    /** A frame of the entries from that offset on, which now count as given to the disk. */
    LogFrame submit(long from, HardState state) {
        submittedEnd = end();
        return LogFrame.newBuilder()
                .setState(state)
                .setAfter(tipAt(from))
                .addAllEntries(entries.subList(Math.toIntExact(from - start()), entries.size()))
                .setCommittedEnd(committedEnd)
                .build();
    }

    /** Does to this log what the frame records. */
    void replay(LogFrame frame) {
        truncate(frame.getAfter().getEnd());
        frame.getEntriesList().forEach(this::append);
        commit(frame.getCommittedEnd());
    }

    /** The same log, for another thread, with all of it counted as durable. */
    RaftLog syncedCopy() {
        RaftLog copy = new RaftLog(base);
        snapshot.ifPresent(copy::rebase);
        entries.forEach(copy::append);
        copy.commit(committedEnd);
        copy.submittedEnd = end();
        copy.synced();
        return copy;
    }

    /** All that was submitted is durable. */
    void synced() {
        syncedEnd = submittedEnd;
    }
}
