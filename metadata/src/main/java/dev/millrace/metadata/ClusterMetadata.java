package dev.millrace.metadata;

import com.google.protobuf.ByteString;
import dev.millrace.metadata.controller.Controller;
import dev.millrace.metadata.session.ControllerChannel;
import dev.millrace.metadata.session.LeasedSession;
import dev.millrace.metadata.session.RemoteAdmin;
import dev.millrace.metadata.state.CommittedMetadata;
import dev.millrace.metadata.state.Protos;
import dev.millrace.proto.LostLogs;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.ControlRequest;
import dev.millrace.proto.peer.NodeFile;
import dev.millrace.proto.peer.RegisterBroker;
import dev.millrace.raft.Quorum;
import dev.millrace.raft.RaftSettings;
import dev.millrace.raft.StateMachine;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Peers;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * A node's whole part in the cluster's metadata: its copy of the image, its calls to the controller, and the controller
 * itself whenever this node leads the quorum. On the loop.
 */
public final class ClusterMetadata {
    private final Loop loop;
    private final Quorum quorum;
    private final int nodeId;
    private final ControllerSettings settings;
    private final CommittedMetadata metadata = new CommittedMetadata();
    private final ControllerChannel channel;
    private final RemoteAdmin admin;
    private final Controller controller;

    /**
     * Does nothing until {@link #start}.
     *
     * @param alsoBroker whether this node has the broker role, from which it infers that the other voters do
     */
    public ClusterMetadata(
            Loop loop,
            Peers peers,
            Quorum quorum,
            RaftSettings raft,
            ControllerSettings settings,
            boolean alsoBroker,
            MeterRegistry meters) {
        this.loop = loop;
        this.quorum = quorum;
        this.settings = settings;
        nodeId = raft.nodeId();
        channel = new ControllerChannel(peers, raft.voters());
        admin = new RemoteAdmin(loop, channel, metadata);
        Set<Integer> expectedBrokers = alsoBroker ? raft.voters().keySet() : Set.of();
        controller = new Controller(
                new Controller.Parts(nodeId, loop, peers, quorum, settings, expectedBrokers), metadata, meters);
        if (!alsoBroker) {
            channel.announce(ControlRequest.newBuilder()
                    .setNodeFile(NodeFile.newBuilder().putAllSettings(settings.file()))
                    .build());
        }
    }

    /** Starts the quorum. The task gets the cluster's id, before any change to the image. */
    public void start(Consumer<String> onJoined) {
        controller.start();
        quorum.start(new Machine(onJoined));
    }

    public MetadataView view() {
        return metadata;
    }

    public ClusterAdmin admin() {
        return admin;
    }

    /**
     * Registers this run as a broker. Once in a run, before or after {@link #start}, with the peer port listening.
     *
     * @param stoppedCleanly whether the folder holds all that it held under the last run that registered
     * @param lost what damage has taken since then
     */
    public BrokerSession openSession(UUID storageId, Endpoints endpoints, boolean stoppedCleanly, LostLogs lost) {
        RegisterBroker registration = RegisterBroker.newBuilder()
                .setRun(Protos.encode(loop.randomUuid(), storageId, endpoints))
                .setStoppedCleanly(stoppedCleanly)
                .putAllSettings(settings.file())
                .setLostAllLogs(lost.all())
                .addAllLostLogs(lost.ids().stream().map(PartitionId::toProto).toList())
                .build();
        LeasedSession session = new LeasedSession(loop, nodeId, settings, channel, admin, metadata, registration);
        session.start();
        admin.expectProducers();
        return session;
    }

    private final class Machine implements StateMachine {
        private final Consumer<String> onJoined;

        Machine(Consumer<String> onJoined) {
            this.onJoined = onJoined;
        }

        @Override
        public void joined(String clusterId) {
            metadata.setClusterId(clusterId);
            onJoined.accept(clusterId);
        }

        @Override
        public void apply(long offset, ByteString entry) {
            metadata.apply(entry);
        }

        @Override
        public void applied(long end) {
            metadata.publish(end);
        }

        @Override
        public Iterable<ByteString> snapshot() {
            return metadata.snapshot();
        }

        @Override
        public void restore(long end, List<ByteString> chunks) {
            metadata.restore(chunks);
        }

        @Override
        public void leaderChanged(int leaderId, long term) {
            metadata.setControllerId(leaderId);
            channel.follow(leaderId);
        }

        @Override
        public void leading(long term, int formerLeaderId, long silentMs) {
            controller.lead(term, formerLeaderId == nodeId ? Quorum.NO_LEADER : formerLeaderId, silentMs);
        }

        @Override
        public void resigned() {
            controller.resign();
        }
    }
}
