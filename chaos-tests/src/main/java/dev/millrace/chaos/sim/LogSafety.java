package dev.millrace.chaos.sim;

import static dev.millrace.chaos.sim.Safety.broken;

import dev.millrace.broker.Logs;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.storage.Log;
import dev.millrace.storage.LogStore;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * For one partition: every replica that may be elected holds all that is committed, and neither high watermarks nor
 * the end that clients are told go back. A record counts as committed once a client or any replica takes it to be.
 */
final class LogSafety {
    private final Ledger.Account account;
    private final PartitionId id;
    private final StartSafety starts;
    private final Map<SimulatedNode, Replica> replicas = new LinkedHashMap<>();
    private MetadataImage newest = MetadataImage.EMPTY;
    private long promises;
    /** The highest high watermark, and the leader epoch of the record before it. */
    private long committedEnd;

    private int committedEpoch;
    /** The latest answer to a request for the end, and from whom. */
    private Logs.FoundOffset told = new Logs.FoundOffset(0, -1, -1);

    private String teller = "";

    LogSafety(Ledger.Account account, List<SimulatedNode> nodes) {
        this.account = account;
        this.id = account.id;
        this.starts = new StartSafety(account);
        nodes.stream().filter(SimulatedNode::isBroker).forEach(node -> replicas.put(node, new Replica(node)));
    }

    @SuppressWarnings("ReferenceEquality") // An image that is the same object needs no second look.
    void check(SimulatedNode node, MetadataImage image) {
        Replica replica = replicas.get(node);
        boolean moved = replica != null && replica.look();
        if (!moved && image == newest && promises() == promises) {
            return;
        }
        newest = image;
        promises = promises();
        PartitionState state = image.partition(id);
        if (state != null && replica != null && moved) {
            replica.checkStart();
        }
        if (state == null || account.isLossy()) {
            return;
        }
        if (replica != null && moved) {
            replica.checkProgress(state);
        }
        for (Replica each : replicas.values()) {
            int nodeId = each.node.id();
            if (each.node.hasJoined()
                    && (state.isr().contains(nodeId) || state.eligible().contains(nodeId))) {
                each.checkHolds(state);
            }
        }
    }

    /** Rises with each new promise to a client. */
    private long promises() {
        return account.promisedEnd() + account.partition.retention().promisedStart();
    }

    private final class Replica {
        private final SimulatedNode node;
        private int run;
        private MetadataImage image = MetadataImage.EMPTY;
        private @Nullable Log log;
        private boolean assigned;

        private boolean joined;
        private long start;
        private long end;
        private long highWatermark;
        private long formerHighWatermark;

        Replica(SimulatedNode node) {
            this.node = node;
        }

        /** Whether anything has changed since the last look. */
        @SuppressWarnings("ReferenceEquality")
        boolean look() {
            MetadataImage now = node.node().metadata().image();
            boolean news = run != node.run() || now != image || joined != node.hasJoined();
            formerHighWatermark = run == node.run() ? highWatermark : 0;
            run = node.run();
            image = now;
            joined = node.hasJoined();
            if (news) {
                PartitionState state = image.partition(id);
                assigned = state != null && state.replicas().contains(node.id());
            }
            if (news || (log == null && assigned)) {
                LogStore store = node.node().store().orElseThrow();
                // Asking for a log that it lacks would make one.
                log = store.ids().contains(id) ? store.log(id) : null;
            }
            long formerStart = start;
            long formerEnd = end;
            start = log != null ? log.start() : 0;
            end = log != null ? log.end() : 0;
            highWatermark = log != null ? log.highWatermark() : 0;
            return news || start != formerStart || end != formerEnd || highWatermark != formerHighWatermark;
        }

        void checkStart() {
            if (log != null) {
                starts.check(node, log);
            }
        }

        /** A replica of a keyed log may rebuild from empty; {@link #checkHolds} sees that it cannot lead meanwhile. */
        void checkProgress(PartitionState state) {
            if (highWatermark < formerHighWatermark && account.lifetime().isEmpty()) {
                throw broken(
                        "%s's high watermark of %s went back from %s to %s",
                        node, id, formerHighWatermark, highWatermark);
            }
            if (highWatermark > 0 && highWatermark >= committedEnd) {
                checkAgrees();
                committedEnd = highWatermark;
                committedEpoch = highWatermark > start ? log().leaderEpochAt(highWatermark - 1) : Log.NO_LEADER_EPOCH;
            }
            PartitionState own = image.partition(id);
            if (joined && own != null && own.leader() == node.id()) {
                node.service().localLogs().findOffset(id, Logs.ANY_LEADER_EPOCH, Logs.LATEST, this::checkEnd);
                starts.askLeader(node, own, state);
            }
        }

        /** A deposed leader may still tell an old end, but with its old epoch. */
        private void checkEnd(Result<Logs.FoundOffset> answer) {
            if (!answer.isOk() || answer.value().leaderEpoch() < told.leaderEpoch()) {
                return;
            }
            Logs.FoundOffset found = answer.value();
            String self = node + " in run " + run;
            if (found.leaderEpoch() == told.leaderEpoch() && !self.equals(teller)) {
                throw broken("%s and %s both led %s in epoch %s", teller, self, id, found.leaderEpoch());
            } else if (found.offset() < told.offset()) {
                throw broken("the end of %s went back from %s at %s to %s at %s", id, told, teller, found, self);
            }
            told = found;
            teller = self;
        }

        void checkHolds(PartitionState state) {
            long needed = Math.max(committedEnd, account.promisedEnd());
            if (end < needed) {
                throw broken(
                        "%s may lead %s, but its log ends at %s and %s is committed: %s", node, id, end, needed, state);
            }
            checkAgrees();
            starts.checkHolds(node, start, state);
        }

        private void checkAgrees() {
            boolean canTell = committedEnd > start && committedEpoch != Log.NO_LEADER_EPOCH;
            if (canTell && log().leaderEpochAt(committedEnd - 1) != committedEpoch) {
                throw broken(
                        "%s has offset %s of %s from epoch %s, but it was committed from epoch %s",
                        node, committedEnd - 1, id, log().leaderEpochAt(committedEnd - 1), committedEpoch);
            }
        }

        private Log log() {
            return Objects.requireNonNull(log);
        }
    }
}
