package dev.millrace.chaos.sim;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.storage.Batches;
import dev.millrace.storage.Log;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The checks at the end of a run: first as a client sees the healed cluster, then on each broker's disk. */
final class Audit {
    /** Time for the last write to be synced everywhere, even on a topic that does not wait for that. */
    private static final long QUIET_MS = 500;

    /** A write may meet a leader that is handing over to the preferred one. */
    private static final int WRITE_TRIES = 3;

    private static final int READ_BYTES = 1 << 20;

    private final SimulatedCluster cluster;
    private final Map<PartitionId, List<Placed>> logs = new LinkedHashMap<>();

    Audit(SimulatedCluster cluster) {
        this.cluster = cluster;
    }

    void run() {
        cluster.healAndSettle();
        for (PartitionId partition : cluster.ledger().partitions()) {
            logs.put(partition, readThroughNewWrite(partition));
        }
        cluster.history().finish();
        cluster.simulation().runFor(QUIET_MS);
        new StoreAudit(cluster).run();
        cluster.healAndSettle();
        cluster.brokers().forEach(this::checkMetadata);
        cluster.nodes().forEach(node -> node.machine().cutPower());
        cluster.nodes().forEach(this::checkDisk);
    }

    /** Shows that writes have resumed, and marks the end of the log. */
    private List<Placed> readThroughNewWrite(PartitionId partition) {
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
        return reader.log();
    }

    private void checkMetadata(SimulatedNode node) {
        MetadataImage image = node.service().metadata().image();
        if (!image.equals(cluster.image())) {
            throw new AssertionError(node + " has other metadata:\n" + image + "\nthan\n" + cluster.image());
        }
    }

    private void checkDisk(SimulatedNode node) {
        if (!node.recover()) {
            throw new AssertionError(node + " cannot recover: " + node.machine().stopCause());
        }
        logs.forEach((partition, expected) -> {
            if (cluster.state(partition).replicas().contains(node.id())) {
                List<Placed> found =
                        readAll(node, node.node().store().orElseThrow().log(partition));
                if (!found.equals(expected)) {
                    throw new AssertionError(node + "'s replica of " + partition + " " + difference(found, expected));
                }
            }
        });
        node.machine().kill();
    }

    private List<Placed> readAll(SimulatedNode node, Log log) {
        List<Placed> found = new ArrayList<>();
        for (long next = log.start();
                next < log.end();
                next = found.get(found.size() - 1).end()) {
            long offset = next;
            if (log.isCached(offset)) {
                log.readCached(
                        offset,
                        log.end(),
                        READ_BYTES,
                        (memory, index, length) -> found.addAll(Placed.parse(memory.slice(index, length))));
            } else {
                Result<Batches> read =
                        cluster.ask(node, answer -> log.readStored(offset, log.end(), READ_BYTES, answer));
                if (!read.isOk()) {
                    throw new AssertionError(node + " has damage that was never repaired: " + read.failure());
                }
                found.addAll(Placed.parse(read.value().bytes()));
                read.value().bytes().release();
            }
        }
        return found;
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
