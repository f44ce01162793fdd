package dev.millrace.chaos.sim;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The checks at the end of a run: first as a client sees the healed cluster, then on each broker's disk. */
final class Audit {
    /** Time for the last write to be synced everywhere, even on a topic that does not wait for that. */
    private static final long QUIET_MS = 500;

    /** A write may meet a leader that is handing over to the preferred one. */
    private static final int WRITE_TRIES = 3;

    private final SimulatedCluster cluster;
    private final Map<PartitionId, Reader> readers = new LinkedHashMap<>();
    private final Map<PartitionId, List<ReplicaScan>> replicas = new HashMap<>();

    Audit(SimulatedCluster cluster) {
        this.cluster = cluster;
    }

    void run() {
        cluster.healAndSettle();
        for (PartitionId partition : cluster.ledger().partitions()) {
            readers.put(partition, readThroughNewWrite(partition));
        }
        cluster.history().finish();
        cluster.simulation().runFor(QUIET_MS);
        new StoreAudit(cluster).run();
        cluster.healAndSettle();
        cluster.brokers().forEach(this::checkMetadata);
        cluster.nodes().forEach(node -> node.machine().cutPower());
        cluster.nodes().forEach(this::readDisk);
        readers.forEach(this::checkReplicas);
        cluster.history().finish();
    }

    /** Shows that writes have resumed, and marks the end of the log. */
    private Reader readThroughNewWrite(PartitionId partition) {
        Write last = cluster.produce(partition);
        for (int tries = 1; tries < WRITE_TRIES && !last.wasAcknowledged(); tries++) {
            cluster.healAndSettle();
            last = cluster.produce(partition);
        }
        if (!last.wasAcknowledged()) {
            throw new AssertionError("the healed cluster did not take " + last + "\n" + cluster);
        }
        Reader reader = new Reader(cluster, partition);
        long offset = last.acknowledgedOffset().getAsLong();
        cluster.await("a reader to reach " + last, () -> reader.end() > offset);
        reader.stop();
        reader.reachedEnd();
        return reader;
    }

    private void checkMetadata(SimulatedNode node) {
        MetadataImage image = node.service().metadata().image();
        if (!image.equals(cluster.image())) {
            throw new AssertionError(node + " has other metadata:\n" + image + "\nthan\n" + cluster.image());
        }
    }

    private void readDisk(SimulatedNode node) {
        if (!node.recover()) {
            throw new AssertionError(node + " cannot recover: " + node.machine().stopCause());
        }
        for (PartitionId partition : readers.keySet()) {
            if (cluster.state(partition).replicas().contains(node.id())) {
                Result<ReplicaScan> scan = ReplicaScan.of(cluster, node, partition);
                if (!scan.isOk()) {
                    throw new AssertionError(node + " has damage that was never repaired: " + scan.failure());
                }
                replicas.computeIfAbsent(partition, unused -> new ArrayList<>()).add(scan.value());
            }
        }
        node.machine().kill();
    }

    private void checkReplicas(PartitionId partition, Reader reader) {
        Ledger.Account account = cluster.ledger().account(partition);
        List<ReplicaScan> scans = Objects.requireNonNull(replicas.get(partition));
        if (account.lifetime().isPresent()) {
            new KeyedAudit(account).check(scans, reader.end());
            return;
        }
        for (ReplicaScan scan : scans) {
            if (!scan.batches().equals(reader.log())) {
                throw new AssertionError(
                        scan.node() + "'s replica of " + partition + " " + difference(scan.batches(), reader.log()));
            }
        }
    }

    private static String difference(List<Placed> found, List<Placed> expected) {
        for (int i = 0; i < Math.min(found.size(), expected.size()); i++) {
            if (!found.get(i).equals(expected.get(i))) {
                return "has " + found.get(i) + " where clients read " + expected.get(i);
            }
        }
        return "has " + found.size() + " batches where clients read " + expected.size();
    }
}
