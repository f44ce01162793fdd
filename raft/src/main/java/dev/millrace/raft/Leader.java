package dev.millrace.raft;

import com.google.protobuf.ByteString;
import dev.millrace.proto.raft.Entry;
import dev.millrace.proto.raft.Identity;
import dev.millrace.proto.raft.Membership;
import dev.millrace.proto.raft.RaftMessage;
import dev.millrace.proto.raft.Receipt;
import dev.millrace.proto.raft.TakeOver;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.TreeMap;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Appends entries, pushes them to followers and observers, and decides what is committed. */
final class Leader extends Role {
    private static final Logger LOG = LoggerFactory.getLogger(Leader.class);

    /** A transfer of leadership. Proposals wait outside the log, so that the successor's log stays as long as ours. */
    private static final class HandOver {
        final long giveUpMs;
        final List<Entry> held = new ArrayList<>();
        boolean successorAsked;

        HandOver(long giveUpMs) {
            this.giveUpMs = giveUpMs;
        }
    }

    /** A wait for a majority to answer any message after the one with this sequence. */
    private record Read(long sequence, LongConsumer onConfirmed) {}

    private final Queue<Read> reads = new ArrayDeque<>();
    private final Map<Integer, Replica> replicas = new TreeMap<>();
    private final long firstOffset;
    /** Silence before this is not held against any voter. */
    private long listeningSinceMs;

    /** The last time that its own disk held all that was committed, or finished a write. */
    private long keptUpMs;

    private long keptUpEnd;
    private @Nullable HandOver handOver;

    Leader(RaftCore core) {
        super(core);
        firstOffset = log.end();
        listeningSinceMs = core.nowMs();
        keptUpMs = core.nowMs();
        deadlineMs = core.nowMs() + settings.heartbeatMs();
    }

    @Override
    void enter() {
        core.roster().introduced().forEach(this::linked);
        log.append(Entry.newBuilder().setTerm(core.term()).build());
    }

    @Override
    int leaderId() {
        return settings.nodeId();
    }

    @Override
    boolean vouchesForLeader() {
        return true;
    }

    /** Whether the term's first entry is committed, and so all earlier ones. */
    boolean isEstablished() {
        return log.committedEnd() > firstOffset;
    }

    List<Replica> replicas() {
        return List.copyOf(replicas.values());
    }

    long propose(ByteString data) {
        Entry entry = Entry.newBuilder().setTerm(core.term()).setData(data).build();
        if (handOver != null) {
            handOver.held.add(entry);
            return log.end() + handOver.held.size() - 1;
        }
        log.append(entry);
        return log.end() - 1;
    }

    void confirm(LongConsumer onConfirmed) {
        reads.add(new Read(core.nextSequence(), onConfirmed));
        voters().forEach(Replica::heartbeat);
    }

    private void releaseReads() {
        while (!reads.isEmpty() && isFollowedAfter(reads.element().sequence())) {
            reads.remove().onConfirmed().accept(log.committedEnd());
        }
    }

    /** A later leader needs the vote of one of that majority, which had not given it when it answered. */
    private boolean isFollowedAfter(long sequence) {
        return 1 + voters().filter(voter -> voter.answeredSequence() > sequence).count() >= core.majority();
    }

    /** Returns false if there is no voter to hand over to. */
    boolean startHandOver() {
        if (handOver == null && voters().anyMatch(Replica::isLinked)) {
            handOver = new HandOver(core.nowMs() + settings.electionTimeoutMs());
        }
        return handOver != null;
    }

    @Override
    void expire() {
        long sinceMs = core.nowMs() - settings.electionTimeoutMs() * 3 / 2;
        long heard =
                1 + voters().filter(voter -> voter.lastContactMs() > sinceMs).count();
        if (listeningSinceMs <= sinceMs && heard < core.majority()) {
            core.seekLeader(0, "it has not heard from a majority for " + (core.nowMs() - sinceMs) + " ms");
            return;
        }
        if (handOver != null && core.nowMs() >= handOver.giveUpMs) {
            LOG.warn("Node {} goes on leading: no voter took over in time", settings.nodeId());
            handOver.held.forEach(log::append);
            handOver = null;
        }
        handOverIfStalled();
        if (mayChangeVoters()) {
            VoterSwap.nextStep(log.membership(), replicas()).ifPresent(this::changeVoters);
        }
        replicas.values().forEach(Replica::heartbeat);
        deadlineMs = core.nowMs() + settings.heartbeatMs();
    }

    /** A commit that its own disk lacks shows that a majority of the others are faster. */
    private void handOverIfStalled() {
        long stalledMs = core.nowMs() - keptUpMs;
        if (log.syncedEnd() >= log.committedEnd() || log.syncedEnd() != keptUpEnd || handOver != null) {
            keptUpMs = core.nowMs();
            keptUpEnd = log.syncedEnd();
        } else if (stalledMs >= settings.electionTimeoutMs() && startHandOver()) {
            LOG.warn("Node {} hands over: its disk has stalled for {} ms", settings.nodeId(), stalledMs);
        }
    }

    /** One change at a time. A commit in this term rules out any rival change that an earlier leader left behind. */
    private boolean mayChangeVoters() {
        return isEstablished() && log.isMembershipCommitted() && handOver == null;
    }

    /** The next voters differ from the present ones by one, so any two of their majorities overlap. */
    private void changeVoters(Membership next) {
        if (next.getVacantNodeIdsCount() < log.membership().getVacantNodeIdsCount()) {
            core.meters().votersSwapped().increment();
        }
        log.append(Entry.newBuilder().setTerm(core.term()).setMembership(next).build());
    }

    @Override
    void resumed() {
        listeningSinceMs = core.nowMs();
        keptUpMs = core.nowMs();
    }

    @Override
    void linked(Identity peer) {
        Replica replica = replicas.get(peer.getNodeId());
        if (replica == null || !replica.identity().equals(peer)) {
            replica = new Replica(core, peer);
            replicas.put(peer.getNodeId(), replica);
            if (VoterSwap.isAwaited(log.membership(), peer)) {
                LOG.warn(
                        "Node {} is back with another log, {}. It observes until it has caught up and is swapped in",
                        peer.getNodeId(),
                        Identities.storageId(peer));
            }
        }
        replica.link();
    }

    @Override
    void unlinked(int peerId) {
        Replica replica = replicas.get(peerId);
        if (replica != null && core.isVoter(replica.identity())) {
            replica.unlink();
        } else {
            replicas.remove(peerId);
        }
    }

    @Override
    void receipt(Identity follower, Receipt receipt) {
        Replica replica = replicas.get(follower.getNodeId());
        if (replica != null && replica.identity().equals(follower)) {
            replica.receipt(receipt);
            advanceCommit();
        }
    }

    /** Copies commit an entry of this term only; earlier ones follow from it. */
    void advanceCommit() {
        long[] ends = LongStream.concat(LongStream.of(log.syncedEnd()), voters().mapToLong(Replica::matchedEnd))
                .sorted()
                .toArray();
        int least = ends.length - core.majority();
        if (least >= 0 && ends[least] > firstOffset) {
            log.commit(ends[least]);
        }
    }

    @Override
    void flush() {
        replicas.values().forEach(Replica::flush);
        releaseReads();
        if (handOver != null && !handOver.successorAsked && log.committedEnd() == log.end()) {
            handOver.successorAsked = askSuccessor();
        }
    }

    /** Of the voters heard lately, the next by id round the ring: repeated hand-overs then reach every one. */
    private boolean askSuccessor() {
        long latelyMs = core.nowMs() - 2 * settings.heartbeatMs();
        Optional<Integer> successorId = voters().filter(voter -> voter.isLinked() && voter.matchedEnd() == log.end())
                .max(Comparator.comparingLong((Replica voter) -> Math.min(voter.lastContactMs(), latelyMs))
                        .thenComparing(voter -> voter.identity().getNodeId() > settings.nodeId())
                        .thenComparing(voter -> -voter.identity().getNodeId()))
                .map(voter -> voter.identity().getNodeId());
        successorId.ifPresent(id -> {
            LOG.info("Node {} asks node {} to take over", settings.nodeId(), id);
            core.send(id, RaftMessage.newBuilder().setTakeOver(TakeOver.getDefaultInstance()));
        });
        return successorId.isPresent();
    }

    /** The other voters, as far as they have been linked in this term. */
    private Stream<Replica> voters() {
        return log.membership().getVotersList().stream()
                .map(voter -> replicas.get(voter.getNodeId()))
                .filter(replica -> replica != null && core.isVoter(replica.identity()));
    }

    @Override
    public String toString() {
        return "leads";
    }
}
