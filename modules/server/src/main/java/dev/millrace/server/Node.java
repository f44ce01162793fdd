package dev.millrace.server;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Repairs;
import dev.millrace.coordinator.shard.GroupCoordinator;
import dev.millrace.coordinator.table.Tables;
import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.ClusterMetadata;
import dev.millrace.metadata.Endpoints;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.TopicNames;
import dev.millrace.proto.Failure;
import dev.millrace.proto.LostLogs;
import dev.millrace.raft.Quorum;
import dev.millrace.raft.QuorumStatus;
import dev.millrace.raft.RaftQuorum;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.KeyValueStores;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Network;
import dev.millrace.runtime.PeerLinks;
import dev.millrace.runtime.Worker;
import dev.millrace.service.LogDir;
import dev.millrace.service.RoutedGroups;
import dev.millrace.service.RoutedLogs;
import dev.millrace.service.Service;
import dev.millrace.storage.DataFolder;
import dev.millrace.storage.JournaledStore;
import dev.millrace.storage.LogStore;
import dev.millrace.storage.cleaner.Cleaner;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All of a node below its front ends, on any runtime: the same code runs in production and in the simulator. */
public final class Node {
    private static final Logger LOG = LoggerFactory.getLogger(Node.class);

    /** How long a node that has handed over still forwards calls and tells clients where the leaders went. */
    private static final long LINGER_MS = 200;

    private final Loop loop;
    private final KeyValueStores stores;
    private final NodeSettings settings;
    private final MeterRegistry meters;
    private final DataFolder folder;
    private final PeerLinks peers;
    private final RaftQuorum quorum;
    private final ClusterMetadata metadata;
    private final @Nullable JournaledStore store;
    private final @Nullable Cleaner cleaner;
    private @Nullable Broker broker;
    private @Nullable Repairs repairs;
    private @Nullable Tables tables;
    private @Nullable Service service;
    private @Nullable BrokerSession session;
    private MetadataView.@Nullable Watch registrationWatch;
    private boolean stopping;
    private volatile boolean ready;

    private Node(
            Loop loop,
            Disk disk,
            KeyValueStores stores,
            Network network,
            NodeSettings settings,
            MeterRegistry meters,
            DataFolder folder)
            throws IOException {
        this.loop = loop;
        this.stores = stores;
        this.settings = settings;
        this.meters = meters;
        this.folder = folder;
        this.peers = new PeerLinks(loop, network, settings.nodeId());
        folder.clusterId().ifPresent(peers::setClusterId);
        boolean isBroker = settings.endpoints() != null;
        this.store = isBroker ? JournaledStore.open(loop, disk, folder, settings.store(), meters) : null;
        this.cleaner = store == null ? null : new Cleaner(loop, disk, store.cleanable(), settings.cleaner(), meters);
        this.quorum = RaftQuorum.open(
                loop, disk, folder.metadataFolder(), peers, folder.clusterId().isPresent(), settings.raft(), meters);
        this.metadata =
                new ClusterMetadata(loop, peers, quorum, settings.raft(), settings.controller(), isBroker, meters);
        // Last: while the port refuses connections, peers know that the previous run is gone.
        peers.listen(settings.peerListener());
    }

    /** On the loop, which it blocks: locks the data folder, recovers it, and opens the peer port. */
    public static Node open(
            Loop loop, Disk disk, KeyValueStores stores, Network network, NodeSettings settings, MeterRegistry meters)
            throws IOException {
        DataFolder folder = DataFolder.open(disk, settings.dataFolder(), settings.nodeId(), loop::randomUuid);
        try {
            return new Node(loop, disk, stores, network, settings, meters, folder);
        } catch (IOException e) {
            folder.close();
            throw e;
        }
    }

    /** Joins the cluster. The task runs once the broker is active and caught up; with no broker role, on joining. */
    public void start(Runnable onReady) {
        var live = new LiveSettings(settings, metadata.view());
        Runnable becomeReady = () -> {
            ready = !stopping;
            onReady.run();
        };
        Endpoints endpoints = settings.endpoints();
        if (store != null && endpoints != null) {
            startBroker(store, endpoints, becomeReady);
            live.followScrubRate(store.damage()::setScrubBytesPerSecond);
        }
        if (cleaner != null) {
            live.followCleaner(cleaner::configure);
        }
        metadata.start(clusterId -> {
            join(clusterId);
            if (store == null) {
                loop.execute(becomeReady);
            }
        });
    }

    /** From any thread. Once true it stays true, until the node is told to stop. */
    public boolean isReady() {
        return ready;
    }

    /** After {@link #start}, on a node with the broker role. */
    public Service service() {
        return Objects.requireNonNull(service, "only a started broker serves clients");
    }

    /** This node's copy of the committed metadata. */
    public MetadataView metadata() {
        return metadata.view();
    }

    /** On the loop. */
    public QuorumStatus quorumStatus() {
        return quorum.status();
    }

    /** The data folder, to which this node's replicas are bound. */
    public UUID storageId() {
        return folder.storageId();
    }

    /** The metadata log, to which this node's vote is bound. */
    public UUID voterId() {
        return quorum.storageId();
    }

    /** Empty without the broker role. */
    public Optional<LogStore> store() {
        return Optional.ofNullable(store);
    }

    /** What has gone wrong that only a restart can cure. From any thread. */
    public Optional<String> whyBroken() {
        return Optional.ofNullable(store).map(JournaledStore::whyOffline).map(Failure::message);
    }

    /** Hands over the quorum, which stalls no write, and then the partitions; then closes links and files. */
    public void stop(Runnable onHandedOver, Runnable onStopped) {
        LOG.info("Node {} is stopping", settings.nodeId());
        stopping = true;
        ready = false;
        Runnable linger = () -> {
            onHandedOver.run();
            loop.schedule(LINGER_MS, () -> close(onStopped));
        };
        quorum.transferLeadership(() -> {
            if (broker == null) {
                linger.run();
            } else {
                broker.stop(linger);
            }
        });
    }

    private void startBroker(JournaledStore store, Endpoints endpoints, Runnable onActive) {
        int nodeId = settings.nodeId();
        session = metadata.openSession(folder.storageId(), endpoints, store.wasStoppedCleanly(), folder.lostLogs());
        forgetLostLogsOnceRegistered(store);
        repairs = new Repairs(nodeId, loop, peers, metadata.view(), session, store, meters);
        broker = new Broker(nodeId, loop, peers, metadata.view(), session, store, settings.broker(), meters, onActive);
        var routedLogs = new RoutedLogs(nodeId, loop, peers, metadata.view(), broker.logs(), logDirOf(store, broker));
        tables = new Tables(loop, stores, folder.tablesFolder(), this::hearsController, meters);
        var groups = new GroupCoordinator(
                nodeId,
                loop,
                metadata.view(),
                routedLogs,
                settings.groups(),
                this::isReady,
                tables::whyNoTable,
                meters);
        tables.follow(broker.internalLogs(), TopicNames.OFFSETS, groups);
        service = new Service(
                nodeId,
                loop,
                metadata.view(),
                metadata.admin(),
                broker.logs(),
                routedLogs,
                routedLogs,
                routedLogs.logDirs(),
                groups,
                groups,
                new RoutedGroups(nodeId, loop, peers, metadata.view(), groups),
                settings.raft().voters(),
                meters);
    }

    private static Supplier<LogDir> logDirOf(JournaledStore store, Broker broker) {
        return () -> LogDir.of(store.volume(), broker.replicaSizes());
    }

    private void forgetLostLogsOnceRegistered(JournaledStore store) {
        if (folder.lostLogs().equals(LostLogs.NONE)) {
            return;
        }
        Worker.Job<DataFolder> forget = () -> {
            folder.forgetLostLogs();
            return folder;
        };
        registrationWatch = metadata.view().watch(change -> {
            if (hasRegistered()) {
                Objects.requireNonNull(registrationWatch).cancel();
                loop.newWorker("folder").submit(forget, done -> {}, store::goOffline);
            }
        });
    }

    /** This blocks the loop for one small write, once in a folder's life, before anything else depends on the id. */
    private void join(String clusterId) {
        try {
            folder.bindCluster(clusterId);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        peers.setClusterId(clusterId);
    }

    /** Until it has, the controller has not heard of a crash before this run, and the next run must tell it. */
    private boolean hasRegistered() {
        return session != null && session.brokerEpoch() != BrokerSession.NO_EPOCH;
    }

    private boolean hearsController() {
        return metadata.view().controllerId() != Quorum.NO_LEADER;
    }

    private void close(Runnable onClosed) {
        if (repairs != null) {
            repairs.close();
        }
        peers.close();
        Runnable unlock = () -> {
            try {
                folder.close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            LOG.info("Node {} has stopped", settings.nodeId());
            onClosed.run();
        };
        quorum.close(() -> {
            if (store == null || cleaner == null) {
                unlock.run();
            } else {
                Runnable closeStore = () -> store.close(store.wasStoppedCleanly() || hasRegistered(), unlock);
                cleaner.close(() -> closeTables(closeStore));
            }
        });
    }

    private void closeTables(Runnable onClosed) {
        if (tables == null) {
            onClosed.run();
        } else {
            tables.close(onClosed);
        }
    }
}
