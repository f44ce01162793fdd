package dev.millrace.broker;

import dev.millrace.metadata.Registration;
import dev.millrace.proto.Address;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.FollowerFrame;
import dev.millrace.proto.peer.LeaderFrame;
import dev.millrace.proto.peer.LogTip;
import dev.millrace.proto.peer.PartitionRef;
import dev.millrace.proto.peer.Rejection;
import dev.millrace.proto.peer.Standing;
import dev.millrace.runtime.Link;
import dev.millrace.runtime.LinkListener;
import dev.millrace.runtime.Peers;
import dev.millrace.storage.EpochEnd;
import dev.millrace.storage.Log;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * All that this broker replicates to one peer in one lane. Each partition is first matched: the follower says where
 * its log ends, and is told what to cut until that is a prefix of the leader's. From then on batches are pushed without
 * waiting. When the link closes, every partition is matched anew.
 */
final class PushStream implements LinkListener<FollowerFrame> {
    private static final Logger LOG = LoggerFactory.getLogger(PushStream.class);
    private static final int STORED_READS_MAX = 4;
    private static final long READ_RETRY_MS = 1000;
    private static final long REPORT_INTERVAL_MS = 10_000;
    private static final long NEVER = Long.MAX_VALUE;

    private final BrokerParts broker;
    private final Peers peers;
    private final int peerId;
    private final Coalesced flush;
    private final Map<PartitionId, Progress> followers = new LinkedHashMap<>();
    private final Notices notices = new Notices();
    private final ArrayDeque<Progress> ready = new ArrayDeque<>();
    private final ArrayDeque<Progress> belowCache = new ArrayDeque<>();
    private @Nullable Address address;
    private Peers.@Nullable Dial dial;
    private @Nullable PushWindow window;
    private @Nullable Failure refusal;
    private int storedReads;
    private long heardMs;
    private boolean pinged;

    /** Since when reads from disk have been asked for, and none has succeeded. */
    private long starvedSinceMs = NEVER;

    private long quietUntilMs = Long.MIN_VALUE;

    PushStream(BrokerParts broker, Peers peers, int peerId) {
        this.broker = broker;
        this.peers = peers;
        this.peerId = peerId;
        this.flush = new Coalesced(broker.loop(), this::flush);
        this.heardMs = broker.loop().nowMs();
    }

    int peerId() {
        return peerId;
    }

    /** The peer's registration is new or has changed: it may have moved, or become fit to join ISRs. */
    void peerChanged(Registration peer) {
        heardMs = broker.loop().nowMs(); // One that has just come back needs time to be dialled.
        if (!peer.endpoints().peer().equals(address)) {
            close();
            address = peer.endpoints().peer();
            dial = peers.dial(peerId, address, broker.lane(), FollowerFrame.parser(), this);
        }
        followers.values().forEach(follower -> follower.leader.requestUpkeep());
    }

    void close() {
        if (dial != null) {
            dial.cancel();
        }
        disconnect();
    }

    void add(Progress follower) {
        followers.put(follower.leader.id(), follower);
        probe(follower, null);
    }

    void remove(Progress follower) {
        followers.remove(follower.leader.id());
        follower.unmatch();
    }

    /** There is something new for this follower. */
    void wake(Progress follower) {
        if (follower.matched && !follower.queued) {
            follower.queued = true;
            ready.add(follower);
            flush.request();
        }
    }

    /** The follower lacks the log's start or removal bound. Pushes skip what has been deleted. */
    void sendBounds(Progress follower) {
        if (follower.matched) {
            follower.pushedEnd =
                    Math.max(follower.pushedEnd, follower.leader.log().start());
            notices.addBounds(follower);
            flush.request();
        }
    }

    /** Why the peer's disk takes no batches, if it has said so on the link that is open now. */
    @Nullable
    Failure refusal() {
        return refusal;
    }

    /** When the peer last sent anything, or its registration changed; not counting pauses of this process. */
    long heardMs() {
        return Math.max(heardMs, broker.upkeep().awakeSinceMs());
    }

    /** Asks a quiet peer for a word, so that one that is idle or slow is not taken for one that is out of reach. */
    void pingIfQuiet(long nowMs) {
        if (window != null && !pinged && nowMs - heardMs >= broker.settings().replicaLagMs() / 4) {
            pinged = true;
            window.link().send(LeaderFrame.getDefaultInstance());
        }
    }

    /** Whether the follower has taken all it was given, and this broker's disk has yielded no more since that time. */
    boolean isStarved(Progress follower, long sinceMs) {
        return starvedSinceMs <= sinceMs
                && follower.matched
                && follower.end == follower.pushedEnd
                && !follower.leader.log().isCached(follower.pushedEnd);
    }

    /** One log line for a slow peer, however many partitions it holds up. */
    void reportLag(long nowMs) {
        if (refusal == null && mayReport(nowMs)) {
            LOG.warn(
                    "Broker {} has held up writes for over {} ms: asking to drop it from the ISRs where it lags",
                    peerId,
                    broker.settings().replicaLagMs());
        }
    }

    void reportSilence(long nowMs) {
        if (mayReport(nowMs)) {
            LOG.warn(
                    "Broker {} is active, but has not answered for {} ms: resigning where too few followers are in"
                            + " reach. Check the network between the brokers",
                    peerId,
                    nowMs - heardMs);
        }
    }

    @Override
    public void opened(Link link) {
        disconnect();
        window = new PushWindow(link);
        followers.values().forEach(follower -> probe(follower, null));
    }

    @Override
    public void closed(Link link) {
        if (window != null && window.link().equals(link)) {
            disconnect();
        }
    }

    @Override
    public void received(Link link, FollowerFrame frame, ByteBuf body) {
        PushWindow open = window;
        if (open == null || !open.link().equals(link)) {
            return;
        }
        long nowMs = broker.loop().nowMs();
        heardMs = nowMs;
        pinged = false;
        broker.clock().heard(peerId, frame.getWallTimeMs(), nowMs);
        if (frame.hasRefusal() && refusal == null) {
            refusal = Failure.of(frame.getRefusal());
            if (mayReport(nowMs)) {
                LOG.warn("Broker {} takes no more batches: {}", peerId, refusal.message());
            }
        }
        for (Rejection rejection : frame.getRejectionsList()) {
            Progress follower = find(rejection.getPartition(), rejection.getLeaderEpoch());
            if (follower != null) {
                follower.unmatch();
            }
        }
        for (Standing standing : frame.getStandingsList()) {
            Progress follower = find(standing.getPartition(), standing.getLeaderEpoch());
            if (follower != null && standing.hasTip()) {
                compare(follower, standing, frame.getBrokerEpoch(), nowMs);
            } else if (follower != null && follower.matched) {
                follower.leader.reported(follower, standing, nowMs);
            }
        }
        open.acknowledged(frame.getReceived(), frame.getSynced(), nowMs);
        if (!ready.isEmpty() || !belowCache.isEmpty()) {
            flush.request();
        }
    }

    private @Nullable Progress find(PartitionRef partition, int leaderEpoch) {
        Progress follower = followers.get(PartitionId.of(partition));
        return follower != null && follower.leader.leaderEpoch() == leaderEpoch ? follower : null;
    }

    private void disconnect() {
        window = null;
        refusal = null;
        pinged = false;
        notices.clear();
        followers.values().forEach(Progress::unmatch);
    }

    /** One leader wrote all of an epoch, so two logs that both reach an offset in it agree up to there. */
    private void compare(Progress follower, Standing standing, long brokerEpoch, long nowMs) {
        LogTip tip = standing.getTip();
        EpochEnd ours = follower.leader.log().endOfLeaderEpoch(tip.getLeaderEpoch());
        if (ours.leaderEpoch() == tip.getLeaderEpoch() && tip.getEnd() <= ours.end()) {
            follower.match(brokerEpoch, tip.getEnd());
            if (tip.getEnd() < follower.leader.log().end()) {
                wake(follower);
            }
            follower.leader.reported(follower, standing, nowMs);
        } else {
            probe(follower, ours);
        }
    }

    private void probe(Progress follower, @Nullable EpochEnd cut) {
        if (window != null) {
            notices.addProbe(follower, cut);
            flush.request();
        }
    }

    private void flush() {
        PushWindow open = window;
        if (open == null) {
            return;
        }
        notices.send(open.link(), broker.metadata().image().end());
        while (open.isOpen() && !ready.isEmpty()) {
            Progress follower = ready.remove();
            if (!follower.matched) {
                follower.queued = false;
            } else if (follower.leader.log().isCached(follower.pushedEnd)) {
                open.pushCached(follower);
                requeue(follower);
            } else {
                belowCache.add(follower);
            }
        }
        open.flush();
        while (open.isOpen() && storedReads < STORED_READS_MAX && !belowCache.isEmpty()) {
            readStored(open, belowCache.remove());
        }
    }

    /** Ends the follower's turn; it gets another if it is still behind. */
    private void requeue(Progress follower) {
        follower.queued = false;
        if (follower.matched && follower.pushedEnd < follower.leader.log().end()) {
            wake(follower);
        }
    }

    private void readStored(PushWindow open, Progress follower) {
        long offset = follower.pushedEnd;
        Log log = follower.leader.log();
        if (!follower.matched || log.isCached(offset)) {
            requeue(follower);
            return;
        }
        storedReads++;
        starvedSinceMs = Math.min(starvedSinceMs, broker.loop().nowMs());
        log.readStored(offset, log.end(), PushWindow.FRAME_BYTES, read -> {
            storedReads--;
            flush.request();
            boolean wanted = follower.matched && follower.pushedEnd == offset;
            if (!read.isOk()) {
                if (wanted && mayReport(broker.loop().nowMs())) {
                    LOG.error(
                            "Cannot bring broker {} up to date on {}: {}",
                            peerId,
                            follower.leader.id(),
                            read.failure());
                }
                broker.loop().schedule(wanted ? READ_RETRY_MS : 0, () -> requeue(follower));
                return;
            }
            starvedSinceMs = storedReads > 0 ? broker.loop().nowMs() : NEVER;
            if (follower.pushedRemovalBound < log.removalBound()) {
                sendBounds(follower); // A repair can raise it, and bring in batches that lack tombstones.
            } else if (open.equals(window) && wanted) {
                open.pushStored(follower, read.value());
                open.flush();
            }
            read.value().bytes().release();
            requeue(follower);
        });
    }

    private boolean mayReport(long nowMs) {
        if (nowMs < quietUntilMs) {
            return false;
        }
        quietUntilMs = nowMs + REPORT_INTERVAL_MS;
        return true;
    }
}
