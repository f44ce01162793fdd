package dev.millrace.broker;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Registration;
import dev.millrace.metadata.settings.Settings;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.LeaderFrame;
import dev.millrace.runtime.Lane;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Peers;
import dev.millrace.runtime.Timer;
import dev.millrace.storage.LogStore;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node's broker role, from the registration of this run until it has handed its partitions over. */
public final class Broker {
    private static final Logger LOG = LoggerFactory.getLogger(Broker.class);

    private final BrokerParts parts;
    private final Replicas replicas;
    private final InternalReplicas internalReplicas;
    private final List<Admission> admissions = new ArrayList<>();
    private final List<LeaderLinks> leaderLinks = new ArrayList<>();
    private final Logs logs;
    private final MetadataView.Watch watch;
    private final Timer upkeep;
    private @Nullable Runnable onActive;
    private DiskHealth disk = DiskHealth.HEALTHY;
    private boolean stuck;
    private long brokerEpoch = BrokerSession.NO_EPOCH;

    /** @param onActive runs once, when this run is registered and may be elected */
    public Broker(
            int nodeId,
            Loop loop,
            Peers peers,
            MetadataView metadata,
            BrokerSession session,
            LogStore store,
            BrokerSettings settings,
            MeterRegistry meters,
            Runnable onActive) {
        var admission = new Admission(loop, store, true, this::admit);
        this.parts = new BrokerParts(
                nodeId,
                loop,
                metadata,
                session,
                store,
                settings,
                new Upkeep(loop.nowMs()),
                new RetentionClock(loop),
                new Absences(),
                new BackfillPace(
                        loop, () -> metadata.image().settings().get(Settings.BACKFILL_BYTES_PER_SECOND, nodeId)),
                new LogMeters(meters),
                Lane.REPLICATION,
                admission);
        this.internalReplicas = new InternalReplicas(
                parts.on(Lane.INTERNAL_REPLICATION, new Admission(loop, store, false, this::admit)));
        this.replicas = new Replicas(parts, internalReplicas, peers);
        this.logs = new LocalLogs(parts, replicas);
        this.onActive = onActive;
        this.watch = metadata.watch(this::apply);
        this.upkeep = loop.repeat(Upkeep.PERIOD_MS, this::upkeep);
        openLane(parts, peers);
        openLane(internalReplicas.parts(), peers);
        store.watchCleaning(this::cleaned);
        lookAtDisk();
        Gauge.builder("millrace.broker.replicas", replicas::leaderCount)
                .tag("role", "leader")
                .register(meters);
        Gauge.builder("millrace.broker.replicas", replicas::followerCount)
                .tag("role", "follower")
                .register(meters);
        Gauge.builder("millrace.broker.unreplicated", this::unreplicatedBytes)
                .description("Appended here as leader, and not yet on every in-sync replica")
                .baseUnit("bytes")
                .register(meters);
    }

    /** The partitions that this broker leads. */
    public Logs logs() {
        return logs;
    }

    public InternalLogs internalLogs() {
        return internalReplicas;
    }

    /**
     * Every replica on this broker, in order of partition; none before it has registered, or once its disk has failed.
     */
    public List<ReplicaSize> replicaSizes() {
        return replicas.sizes();
    }

    /**
     * Takes no more writes, lets those in flight commit, and has the controller move leadership. The writes that came
     * meanwhile are refused as each partition moves, when their clients can be told where to.
     */
    public void stop(Runnable onStopped) {
        admissions.forEach(Admission::close);
        drain(
                parts.loop().nowMs() + HandOver.DRAIN_MS,
                () -> parts.session().stop(() -> {
                    watch.cancel();
                    upkeep.cancel();
                    unload();
                    LOG.info("Broker {} has handed over its partitions", parts.nodeId());
                    onStopped.run();
                }));
    }

    private void openLane(BrokerParts lane, Peers peers) {
        var links = new LeaderLinks(lane, replicas);
        admissions.add(lane.admission());
        leaderLinks.add(links);
        peers.accept(lane.lane(), LeaderFrame.parser(), links);
    }

    private long unreplicatedBytes() {
        return admissions.stream().mapToLong(Admission::unreplicatedBytes).sum();
    }

    private void drain(long deadlineMs, Runnable then) {
        if (unreplicatedBytes() == 0 || parts.loop().nowMs() >= deadlineMs) {
            then.run();
        } else {
            parts.loop().schedule(1, () -> drain(deadlineMs, then));
        }
    }

    private void apply(MetadataChange change) {
        if (disk == DiskHealth.OFFLINE) {
            return;
        }
        long formerEpoch = brokerEpoch;
        brokerEpoch = parts.session().brokerEpoch();
        if (formerEpoch != BrokerSession.NO_EPOCH && formerEpoch != brokerEpoch) {
            unload(); // Leaders know this broker by the epoch that it matched under, so they must match it anew.
        }
        if (brokerEpoch == BrokerSession.NO_EPOCH) {
            return; // What the image says of this node is about another run.
        }
        if (replicas.metadataEnd() < 0) {
            replicas.load(change.after());
        } else {
            replicas.apply(change);
        }
        leaderLinks.forEach(LeaderLinks::metadataChanged);
        refuseStrays();
        Registration self = change.after().broker(parts.nodeId());
        if (onActive != null && self != null && self.standing() == Registration.Standing.ACTIVE) {
            parts.loop().execute(onActive);
            onActive = null;
        }
    }

    private void unload() {
        replicas.unload();
        leaderLinks.forEach(LeaderLinks::closeAll);
        refuseStrays();
    }

    private void cleaned(PartitionId id) {
        Result<PartitionLeader> leader = replicas.leader(id, Logs.ANY_LEADER_EPOCH);
        if (leader.isOk()) {
            leader.value().requestUpkeep();
        } else {
            leaderLinks.forEach(links -> links.cleaned(id));
        }
    }

    private void admit(Append append) {
        Result<PartitionLeader> leader = replicas.leader(append.partition(), append.leaderEpoch());
        if (leader.isOk()) {
            leader.value().append(append);
        } else {
            append.refuse(leader.failure());
        }
    }

    /** Refuses the held appends whose partitions are no longer led here. */
    private void refuseStrays() {
        refuseHeld(append -> {
            Result<PartitionLeader> leader = replicas.leader(append.partition(), append.leaderEpoch());
            return leader.isOk() ? null : leader.failure();
        });
    }

    private void refuseHeld(Function<Append, @Nullable Failure> reason) {
        admissions.forEach(admission -> admission.refuse(reason));
    }

    private void lookAtDisk() {
        DiskHealth latest = parts.store().health();
        abandonWritesIfStuck(latest);
        if (latest != disk) {
            disk = latest;
            parts.session().reportDisk(latest);
            if (latest == DiskHealth.OFFLINE) {
                unload();
            }
        }
    }

    /**
     * Clients need not wait for new metadata, which the same disk may hold up. A full disk syncs while its journal
     * lasts.
     */
    private void abandonWritesIfStuck(DiskHealth latest) {
        boolean syncs = latest == DiskHealth.HEALTHY
                || (latest == DiskHealth.FULL && parts.store().hasRoom());
        Failure why = syncs ? null : parts.whyNoAppend(0);
        if (why != null && (!stuck || latest != disk)) {
            replicas.abandonWrites(why);
        }
        stuck = why != null;
    }

    private void upkeep() {
        long nowMs = parts.loop().nowMs();
        lookAtDisk();
        leaderLinks.forEach(LeaderLinks::diskMayHaveChanged);
        replicas.pingQuietPeers(nowMs);
        parts.clock().look();
        parts.absences().update(parts.metadata().image(), nowMs);
        parts.upkeep().visit(nowMs);
        admissions.forEach(Admission::reconsider);
        refuseHeld(append -> append.deadlineMs() > nowMs
                ? null
                : ErrorCode.TIMED_OUT.because("the broker's disk or followers are behind; the batch was not written"));
    }
}
