package dev.millrace.metadata.session;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.CatchUp;
import dev.millrace.metadata.ClusterAdmin;
import dev.millrace.metadata.ControllerSettings;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.Registration;
import dev.millrace.metadata.state.CommittedMetadata;
import dev.millrace.metadata.state.Protos;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.BrokerHeartbeat;
import dev.millrace.proto.peer.ControlReply;
import dev.millrace.proto.peer.ControlRequest;
import dev.millrace.proto.peer.Leadership;
import dev.millrace.proto.peer.Leaderships;
import dev.millrace.proto.peer.RegisterBroker;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One run of a broker, from its registration to its controlled shutdown. */
public final class LeasedSession implements BrokerSession {
    private static final Logger log = LoggerFactory.getLogger(LeasedSession.class);

    /** As {@link #grantedEpoch}: a registration is under way. As {@link #stoppedEnd}: the controller has not said. */
    private static final long PENDING = Long.MAX_VALUE;

    private enum Phase {
        RUNNING,
        STOPPING,
        STOPPED
    }

    private final Loop loop;
    private final int nodeId;
    private final ControllerSettings settings;
    private final ControllerChannel channel;
    private final ClusterAdmin admin;
    private final CommittedMetadata metadata;
    private final RegisterBroker registration;
    private final UUID runId;
    private final IsrProposals proposals;
    private final LogEndReporter logEnds;
    private final Batcher<Leadership> resignations;
    private final Batcher<Leadership> lastResorts;
    private final Batcher<Leadership> drains;
    private final List<Runnable> stopWaiters = new ArrayList<>();

    private Phase phase = Phase.RUNNING;
    private DiskHealth disk = DiskHealth.HEALTHY;
    private @Nullable Timer pulse;
    private long lifecycleCall;
    private long grantedEpoch = PENDING;
    private long stoppedEnd = PENDING;
    private boolean refusalLogged;

    public LeasedSession(
            Loop loop,
            int nodeId,
            ControllerSettings settings,
            ControllerChannel channel,
            ClusterAdmin admin,
            CommittedMetadata metadata,
            RegisterBroker registration) {
        this.loop = loop;
        this.nodeId = nodeId;
        this.settings = settings;
        this.channel = channel;
        this.admin = admin;
        this.metadata = metadata;
        this.registration = registration;
        runId = Protos.decode(registration.getRun().getRunId());
        proposals = new IsrProposals(loop, channel, this::brokerEpoch);
        logEnds = new LogEndReporter(loop, channel, this::brokerEpoch);
        resignations = notices(ControlRequest.Builder::setResign);
        lastResorts = notices(ControlRequest.Builder::setResignAsLastResort);
        drains = notices(ControlRequest.Builder::setDrained);
    }

    public void start() {
        metadata.watch(this::changed);
        channel.onNewLink(() -> {
            heartbeat();
            logEnds.repeatAll();
        });
        pulse = loop.repeat(settings.heartbeatMs(), this::heartbeat);
        register();
    }

    @Override
    public long brokerEpoch() {
        return metadata.state().brokerEpoch(nodeId, runId);
    }

    @Override
    public void proposeIsr(IsrProposal proposal) {
        proposals.add(proposal);
    }

    @Override
    public void reportLogEnd(LogEnd end) {
        logEnds.report(end, metadata.image());
    }

    @Override
    public void reportDisk(DiskHealth health) {
        if (health != disk && disk != DiskHealth.OFFLINE) {
            disk = health;
            heartbeat();
        }
    }

    @Override
    public void resign(PartitionId partition, int leaderEpoch) {
        resignations.add(leadership(partition, leaderEpoch));
    }

    @Override
    public void resignAsLastResort(PartitionId partition, int leaderEpoch) {
        lastResorts.add(leadership(partition, leaderEpoch));
    }

    @Override
    public void catchUp(Consumer<Boolean> callback) {
        CatchUp.await(loop, metadata, admin, callback);
    }

    @Override
    public void drained(PartitionId partition, int leaderEpoch) {
        drains.add(leadership(partition, leaderEpoch));
    }

    @Override
    public void stop(Runnable onStopped) {
        stopWaiters.add(onStopped);
        if (phase == Phase.STOPPING) {
            return;
        }
        channel.cancel(lifecycleCall);
        if (phase == Phase.STOPPED || brokerEpoch() == NO_EPOCH) {
            finishStop(); // a run that has sent no heartbeat holds nothing
            return;
        }
        phase = Phase.STOPPING;
        lifecycleCall = channel.call(ControlRequest.newBuilder().setStopBroker(brokerEpoch()), reply -> {
            stoppedEnd = reply.value().getStoppedEnd();
            finishStopIfShown();
        });
        // Long enough for a new controller, or for a silent broker to be fenced.
        long patienceMs = 2 * settings.leaseMs();
        loop.schedule(patienceMs, () -> {
            if (phase == Phase.STOPPING) {
                log.warn("Stopping without a hand-over: the controller did not confirm one within {} ms", patienceMs);
                finishStop();
            }
        });
    }

    private void register() {
        if (phase == Phase.RUNNING) {
            grantedEpoch = PENDING;
            lifecycleCall = channel.call(ControlRequest.newBuilder().setRegisterBroker(registration), this::registered);
        }
    }

    private void registered(Result<ControlReply> reply) {
        if (reply.isOk()) {
            grantedEpoch = reply.value().getBrokerEpoch();
            refusalLogged = false;
            registerIfDisplaced();
            return;
        }
        if (!refusalLogged) {
            refusalLogged = true;
            log.warn(
                    "Cannot register yet, and will keep trying: {}",
                    reply.failure().message());
        }
        loop.schedule(settings.heartbeatMs(), this::register);
    }

    /** A late request from an earlier run can displace this one, and so can another process while this one is away. */
    private void registerIfDisplaced() {
        Registration current = metadata.image().broker(nodeId);
        if (current != null && current.brokerEpoch() > grantedEpoch) {
            log.warn("Another run has registered as broker {}; registering again", nodeId);
            register();
        }
    }

    private void changed(MetadataChange change) {
        logEnds.forgetSettled(change);
        Registration before = change.before().broker(nodeId);
        if (brokerEpoch() != NO_EPOCH && (before == null || before.brokerEpoch() != brokerEpoch())) {
            logEnds.repeatAll();
        }
        registerIfDisplaced();
        finishStopIfShown();
        loop.execute(this::heartbeat); // by then the other watchers have acted on the change
    }

    private void heartbeat() {
        if (phase != Phase.STOPPED && brokerEpoch() != NO_EPOCH) {
            channel.send(ControlRequest.newBuilder()
                    .setHeartbeat(BrokerHeartbeat.newBuilder()
                            .setBrokerEpoch(brokerEpoch())
                            .setAppliedEnd(metadata.image().end())
                            .setDisk(Protos.encode(disk))
                            .setStopping(phase == Phase.STOPPING))
                    .build());
        }
    }

    private void finishStopIfShown() {
        if (phase == Phase.STOPPING && metadata.image().end() >= stoppedEnd) {
            finishStop();
        }
    }

    private void finishStop() {
        phase = Phase.STOPPED;
        channel.cancel(lifecycleCall);
        if (pulse != null) {
            pulse.cancel();
        }
        stopWaiters.forEach(loop::execute);
        stopWaiters.clear();
    }

    private Batcher<Leadership> notices(BiConsumer<ControlRequest.Builder, Leaderships> field) {
        return new Batcher<>(loop, batch -> {
            ControlRequest.Builder request = ControlRequest.newBuilder();
            field.accept(
                    request, Leaderships.newBuilder().addAllLeaderships(batch).build());
            channel.send(request.build());
        });
    }

    private static Leadership leadership(PartitionId partition, int leaderEpoch) {
        return Leadership.newBuilder()
                .setPartition(partition.toProto())
                .setLeaderEpoch(leaderEpoch)
                .build();
    }
}
