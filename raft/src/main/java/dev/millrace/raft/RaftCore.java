package dev.millrace.raft;

import dev.millrace.proto.raft.HardState;
import dev.millrace.proto.raft.Hello;
import dev.millrace.proto.raft.Identity;
import dev.millrace.proto.raft.RaftMessage;
import dev.millrace.proto.raft.StaleTerm;
import dev.millrace.proto.raft.Tip;
import dev.millrace.proto.raft.VoteReply;
import dev.millrace.proto.raft.VoteRequest;
import dev.millrace.runtime.BrokenInvariant;
import dev.millrace.runtime.Text;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The protocol, without I/O. The caller reports the time with {@link #at} and then an event, and collects what is to be
 * done with {@link #takeEffects}. The rules of terms and votes are here; all else is up to the current {@link Role}.
 */
final class RaftCore {
    private static final Logger LOG = LoggerFactory.getLogger(RaftCore.class);
    /** Time is reported at least once a heartbeat, so a gap of this many means that the node did not run. */
    private static final int PAUSE_HEARTBEATS = 3;

    /** When a node without a leader first says what it is waiting for, and how often after that. */
    private static final long EXPLAIN_AFTER_MS = 5000;

    private static final long EXPLAIN_EVERY_MS = 30_000;

    private final RaftSettings settings;
    private final Identity self;
    private final RandomGenerator random;
    private final RaftMeters meters;
    private final RaftLog log;
    private final Outbox outbox;
    private final Roster roster;
    private final Set<Integer> strangerIds = new TreeSet<>();
    private HardState state;
    private Role role;
    private @Nullable Follower lastFollowed;
    private long nowMs;
    private long nextHelloMs;
    private long nextExplanationMs;
    private long sequence;

    /** The state and the log are durable. */
    RaftCore(RaftSettings settings, HardState state, RaftLog log, RandomGenerator random, RaftMeters meters) {
        this.meters = meters;
        this.settings = settings;
        this.self = state.getSelf();
        this.random = random;
        this.log = log;
        this.state = state;
        this.outbox = new Outbox(log, state);
        this.roster = new Roster(self, settings.voters().keySet());
        this.role = new Unattached(this);
    }

    // Events.

    void start(long startMs) {
        nowMs = startMs;
        nextHelloMs = startMs;
        nextExplanationMs = startMs + EXPLAIN_AFTER_MS;
        seekLeader(0, isEmpty() ? "it starts empty" : "it starts with a log that ends at " + log.end());
    }

    RaftCore at(long timeMs) {
        long gapMs = timeMs - nowMs;
        nowMs = timeMs;
        if (gapMs > PAUSE_HEARTBEATS * settings.heartbeatMs()) {
            LOG.info("Node {} did not run for {} ms, and gives its peers fresh time", settings.nodeId(), gapMs);
            role.resumed();
        }
        return this;
    }

    /** When {@link #tick} is due. */
    long nextTickMs() {
        return Math.min(role.deadlineMs, nowMs + settings.heartbeatMs());
    }

    void tick() {
        if (nowMs >= nextHelloMs) {
            greetAll();
        }
        if (nowMs >= role.deadlineMs) {
            role.expire();
        }
        if (role.leaderId() != Quorum.NO_LEADER) {
            nextExplanationMs = nowMs + EXPLAIN_AFTER_MS;
        } else if (nowMs >= nextExplanationMs) {
            nextExplanationMs = nowMs + EXPLAIN_EVERY_MS;
            LOG.warn("Node {} finds no metadata leader. {}", settings.nodeId(), StatusReport.whyLeaderless(this));
        }
    }

    /** There is one link to a peer at most. It delivers in order until it closes. */
    void linkOpened(int peerId) {
        roster.opened(peerId);
        greet(peerId);
    }

    void linkClosed(int peerId) {
        roster.closed(peerId);
        role.unlinked(peerId);
    }

    void peerDied(int peerId) {
        role.ruledOut(peerId, "is dead: its port refuses connections");
    }

    void receive(RaftMessage message) {
        Identity sender = message.getSender();
        if (isOfAnotherCluster(message)) {
            return;
        }
        if (message.hasHello()) {
            if (roster.greeted(message)) {
                role.linked(sender);
            }
        } else if (message.getTerm() >= term()) {
            if (message.getTerm() > term()) {
                state = state.toBuilder().setTerm(message.getTerm()).clearVote().build();
                seekLeader(retryDelayMs(), "node " + sender.getNodeId() + " is in a later term");
            }
            dispatch(sender, message);
        } else if (message.hasVoteRequest() || message.hasAppend() || message.hasSnapshotPiece()) {
            sendWhenDurable(sender.getNodeId(), RaftMessage.newBuilder().setStaleTerm(StaleTerm.getDefaultInstance()));
        }
    }

    /** The last {@link Write} is durable. */
    void written() {
        outbox.written();
        if (role instanceof Leader leader) {
            leader.advanceCommit();
        }
    }

    /** A snapshot of this node's own is durable. */
    void snapshotStored(Snapshot snapshot) {
        if (snapshot.end() > log.start()) {
            log.rebase(snapshot);
            outbox.rebased();
        }
    }

    Effects takeEffects() {
        Role flushed;
        do {
            flushed = role;
            flushed.flush();
        } while (!flushed.equals(role));
        return outbox.take(state);
    }

    private boolean isOfAnotherCluster(RaftMessage message) {
        String ours = log.membership().getClusterId();
        String theirs = message.getClusterId();
        boolean foreign = !ours.isEmpty() && !theirs.isEmpty() && !ours.equals(theirs);
        if (foreign && strangerIds.add(message.getSender().getNodeId())) {
            LOG.error(
                    "Node {} of cluster {} ignores node {} of cluster {}. Check their voters and their data folders.",
                    settings.nodeId(),
                    ours,
                    message.getSender().getNodeId(),
                    Text.quote(theirs));
        }
        return foreign;
    }

    private void dispatch(Identity sender, RaftMessage message) {
        switch (message.getBodyCase()) {
            case VOTE_REQUEST -> answer(sender, message.getVoteRequest());
            case VOTE_REPLY -> role.voteReplied(sender, message.getVoteReply());
            case APPEND -> follow(sender.getNodeId()).append(message.getAppend());
            case SNAPSHOT_PIECE -> follow(sender.getNodeId()).snapshotPiece(message.getSnapshotPiece());
            case RECEIPT -> role.receipt(sender, message.getReceipt());
            case TAKE_OVER -> {
                if (mayLead()) {
                    campaign("leader " + sender.getNodeId() + " hands over");
                }
            }
            case HELLO, STALE_TERM, BODY_NOT_SET -> {}
        }
    }

    /** Even an empty node answers: it is the candidate that knows whose votes count. */
    private void answer(Identity candidate, VoteRequest request) {
        Tip tip = request.getTip();
        boolean upToDate = reaches(tip, log.tip()) && reaches(tip, state.getLostTip());
        boolean granted;
        if (request.getPreVote()) {
            role.ruledOut(candidate.getNodeId(), "has stepped down");
            granted = upToDate && !role.vouchesForLeader();
            role.answeredPreVote(candidate, tip, granted);
        } else {
            granted = upToDate && (!state.hasVote() || state.getVote().equals(candidate));
            if (granted) {
                state = state.toBuilder().setVote(candidate).build();
                role.grantedVote();
            }
        }
        VoteReply.Builder reply = VoteReply.newBuilder()
                .setPreVote(request.getPreVote())
                .setGranted(granted)
                .setCandidate(candidate);
        sendWhenDurable(candidate.getNodeId(), RaftMessage.newBuilder().setVoteReply(reply));
    }

    private static boolean reaches(Tip tip, Tip least) {
        return RaftLog.TIP_ORDER.compare(tip, least) >= 0;
    }

    // Changes of role.

    /** The one place where the role changes. */
    void become(Role next, String reason) {
        LOG.info("Node {} {} in term {}: {}", settings.nodeId(), next, term(), reason);
        if (role instanceof Leader) {
            lastFollowed = null;
        }
        role = next;
        next.enter();
    }

    /** Goes without a leader and, if this node may lead, asks for pre-votes after the delay. */
    void seekLeader(long delayMs, String reason) {
        become(mayLead() ? new Prospective(this, delayMs) : new Unattached(this), reason);
    }

    void campaign(String reason) {
        state = state.toBuilder().setTerm(term() + 1).setVote(self).build();
        become(new Candidate(this), reason);
    }

    private Follower follow(int leaderId) {
        if (role instanceof Follower follower && follower.leaderId() == leaderId) {
            return follower;
        }
        if (role.leaderId() != Quorum.NO_LEADER) {
            throw new BrokenInvariant("Nodes " + role.leaderId() + " and " + leaderId + " both lead term " + term());
        }
        Follower follower = new Follower(this, leaderId);
        become(follower, "it has heard from that leader");
        lastFollowed = follower;
        return follower;
    }

    private boolean mayLead() {
        return isVoter(self) && reaches(log.tip(), state.getLostTip());
    }

    // What roles do.

    /** For a message that promises nothing about this node's disk. */
    void send(int to, RaftMessage.Builder message) {
        outbox.send(seal(to, message));
    }

    void sendWhenDurable(int to, RaftMessage.Builder message) {
        outbox.sendWhenDurable(seal(to, message));
    }

    void greetAll() {
        nextHelloMs = nowMs + settings.electionTimeoutMs() / 2;
        roster.linkedIds().forEach(this::greet);
    }

    void install(Snapshot snapshot) {
        log.rebase(snapshot);
        outbox.rebasedOnReceived(snapshot);
        meters.snapshotsInstalled().increment();
    }

    long nextSequence() {
        return ++sequence;
    }

    /** From the election time-out to 1.4 times it. */
    long electionDelayMs() {
        return settings.electionTimeoutMs() + random.nextLong(settings.electionTimeoutMs() * 2 / 5 + 1);
    }

    /** About a heartbeat, and spread enough to part two rivals. */
    long retryDelayMs() {
        return settings.heartbeatMs() / 2 + 1 + random.nextLong(settings.heartbeatMs());
    }

    private void greet(int peerId) {
        Hello.Builder hello = Hello.newBuilder().setEmpty(isEmpty()).addAllEmptyVoters(roster.emptyVoters(isEmpty()));
        send(peerId, RaftMessage.newBuilder().setHello(hello));
    }

    private Envelope seal(int to, RaftMessage.Builder message) {
        message.setSender(self).setClusterId(log.membership().getClusterId()).setTerm(term());
        return new Envelope(to, message.build());
    }

    // State.

    RaftSettings settings() {
        return settings;
    }

    Identity self() {
        return self;
    }

    RandomGenerator random() {
        return random;
    }

    RaftMeters meters() {
        return meters;
    }

    RaftLog log() {
        return log;
    }

    Roster roster() {
        return roster;
    }

    Role role() {
        return role;
    }

    /** This node's last spell as a follower, unless it has led and stepped down since. */
    Optional<Follower> lastFollowed() {
        return Optional.ofNullable(lastFollowed);
    }

    long nowMs() {
        return nowMs;
    }

    long term() {
        return state.getTerm();
    }

    boolean isEmpty() {
        return log.end() == 0 && !state.hasLostTip();
    }

    boolean isWriting() {
        return outbox.isWriting();
    }

    boolean isVoter(Identity identity) {
        return log.membership().getVotersList().contains(identity);
    }

    int majority() {
        return Memberships.majority(log.membership());
    }
}
