package dev.millrace.broker;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Registration;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Lane;
import dev.millrace.runtime.Peers;
import dev.millrace.storage.Log;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The partitions that this broker holds, each in the role that the metadata gives it. */
final class Replicas {
    private static final Logger LOG = LoggerFactory.getLogger(Replicas.class);

    private record Route(int peerId, Lane lane) {}

    private final BrokerParts broker;
    private final InternalReplicas internal;
    private final Peers peers;
    private final Map<PartitionId, PartitionLeader> leaders = new HashMap<>();
    private final Map<PartitionId, PartitionFollower> followers = new HashMap<>();
    private final Map<Route, PushStream> streams = new LinkedHashMap<>();
    private final Restarts restarts = new Restarts();
    private long metadataEnd = -1;

    Replicas(BrokerParts broker, InternalReplicas internal, Peers peers) {
        this.broker = broker;
        this.internal = internal;
        this.peers = peers;
    }

    /** How much of the metadata log the roles reflect; -1 before {@link #load}, and after {@link #unload}. */
    long metadataEnd() {
        return metadataEnd;
    }

    /**
     * Takes up every partition. The image holds this run's registration, so it is committed, of this cluster, and later
     * than the creation of every stored log: a log that it lacks was deleted.
     */
    void load(MetadataImage image) {
        for (PartitionId id : List.copyOf(broker.store().ids())) {
            if (image.partition(id) == null) {
                broker.store().delete(id);
            }
        }
        for (Topic topic : image.topics()) {
            for (int index = 0; index < topic.partitions().size(); index++) {
                assume(image, new PartitionId(topic.id(), index));
            }
        }
        metadataEnd = image.end();
    }

    void apply(MetadataChange change) {
        int ledBefore = leaders.size();
        change.deletedTopics().forEach(this::delete);
        change.partitions().forEach(id -> assume(change.after(), id));
        streams.forEach((route, stream) -> {
            Registration peer = change.after().broker(route.peerId());
            if (peer != null && !peer.equals(change.before().broker(route.peerId()))) {
                stream.peerChanged(peer);
            }
        });
        metadataEnd = change.after().end();
        if (leaders.size() != ledBefore) {
            LOG.info("Now leading {} partitions and following {}", leaders.size(), followers.size());
        }
    }

    void unload() {
        metadataEnd = -1;
        internal.dropAll();
        List.copyOf(leaders.keySet()).forEach(this::leave);
        followers.clear();
        streams.values().forEach(PushStream::close);
        streams.clear();
    }

    /** Ends every waiting write as unknown. */
    void abandonWrites(Failure why) {
        List.copyOf(leaders.values()).forEach(leader -> leader.abandonWrites(why));
    }

    void pingQuietPeers(long nowMs) {
        streams.values().forEach(stream -> stream.pingIfQuiet(nowMs));
    }

    int leaderCount() {
        return leaders.size();
    }

    int followerCount() {
        return followers.size();
    }

    List<ReplicaSize> sizes() {
        if (metadataEnd < 0) {
            return List.of();
        }
        return broker.store().ids().stream()
                .sorted(Comparator.comparing(PartitionId::topicId).thenComparing(PartitionId::index))
                .map(this::size)
                .toList();
    }

    private ReplicaSize size(PartitionId id) {
        Log log = broker.store().log(id);
        return new ReplicaSize(id, log.sizeBytes(), log.start(), log.end());
    }

    @Nullable
    PartitionFollower follower(PartitionId id) {
        return followers.get(id);
    }

    /** The partition's leader if that is here and in the caller's epoch, or else why not. */
    Result<PartitionLeader> leader(PartitionId id, int leaderEpoch) {
        PartitionLeader leader = leaders.get(id);
        if (leader != null && (leaderEpoch == Logs.ANY_LEADER_EPOCH || leaderEpoch == leader.leaderEpoch())) {
            return Result.ok(leader);
        }
        return whyNot(id, leaderEpoch).asResult();
    }

    private Failure whyNot(PartitionId id, int leaderEpoch) {
        Result<PartitionState> state = broker.metadata().image().partition(id, leaderEpoch);
        return state.isOk()
                ? ErrorCode.NOT_LEADER.because("broker " + broker.nodeId() + " does not lead partition " + id.index())
                : state.failure();
    }

    private void assume(MetadataImage image, PartitionId id) {
        Topic topic = Objects.requireNonNull(image.topic(id.topicId()));
        PartitionState state = topic.partitions().get(id.index());
        PartitionLeader leader = leaders.get(id);
        if (leader != null && leader.leaderEpoch() == state.leaderEpoch()) {
            leader.log().setPolicy(Retention.policyOf(topic.settings()));
            leader.update(state, topic.settings());
            return;
        }
        leave(id);
        if (!state.replicas().contains(broker.nodeId())) {
            return;
        }
        Log log = broker.store().log(id);
        log.setPolicy(Retention.policyOf(topic.settings()));
        if (topic.isInternal()) {
            log.keepInJournal();
        }
        InternalReplica observed = internal.replica(topic, id);
        if (state.leader() == broker.nodeId()) {
            lead(topic.isInternal() ? internal.parts() : broker, image, id, state, topic.settings());
        } else if (state.leader() == PartitionState.NO_LEADER) {
            var end = new BrokerSession.LogEnd(
                    id,
                    state.leaderEpoch(),
                    log.lastLeaderEpoch(),
                    log.end(),
                    log.leaderEpochAt(log.highWatermark() - 1),
                    log.highWatermark(),
                    log.start());
            broker.store().afterSync(() -> broker.session().reportLogEnd(end));
        } else {
            followers.put(id, follow(id, state, topic.settings(), observed));
        }
        if (observed != null) {
            observed.assume(leaders.get(id));
        }
    }

    private PartitionFollower follow(
            PartitionId id, PartitionState state, TopicSettings settings, @Nullable InternalReplica observed) {
        return new PartitionFollower(
                id,
                broker.store().log(id),
                state.leaderEpoch(),
                state.uncleanEpoch(),
                settings.compacts(),
                restarts,
                broker.meters(),
                observed);
    }

    private void lead(
            BrokerParts parts, MetadataImage image, PartitionId id, PartitionState state, TopicSettings settings) {
        List<PushStream> toFollowers = state.replicas().stream()
                .filter(replica -> replica != broker.nodeId())
                .map(replica -> streams.computeIfAbsent(
                        new Route(replica, parts.lane()), route -> openStream(parts, image, replica)))
                .toList();
        var leader = new PartitionLeader(parts, id, state, settings, toFollowers);
        leaders.put(id, leader);
        leader.begin();
    }

    private PushStream openStream(BrokerParts parts, MetadataImage image, int peerId) {
        var stream = new PushStream(parts, peers, peerId);
        Registration peer = image.broker(peerId);
        if (peer != null) {
            stream.peerChanged(peer);
        }
        return stream;
    }

    private void leave(PartitionId id) {
        followers.remove(id);
        PartitionLeader leader = leaders.remove(id);
        if (leader != null) {
            leader.resign(whyNot(id, Logs.ANY_LEADER_EPOCH));
        }
    }

    private void delete(Topic topic) {
        for (int index = 0; index < topic.partitions().size(); index++) {
            var id = new PartitionId(topic.id(), index);
            leave(id);
            restarts.forget(id);
            if (topic.partitions().get(index).replicas().contains(broker.nodeId())) {
                broker.store().delete(id);
            }
        }
    }
}
