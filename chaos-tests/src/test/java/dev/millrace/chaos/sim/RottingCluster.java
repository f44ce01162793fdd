package dev.millrace.chaos.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.chaos.history.Keying;
import dev.millrace.metadata.NewTopic;
import dev.millrace.proto.PartitionId;
import dev.millrace.records.Batch;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import dev.millrace.runtime.sim.Simulation;
import dev.millrace.storage.StoreSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Three brokers with small caches, and the means to damage what they have stored. */
final class RottingCluster {
    /** Where a batch lies on one node. */
    record Stored(Path file, long offset, int position, int sizeBytes) {}

    private static final long CHECKPOINT_INTERVAL_MS = 500;

    final SimulatedCluster cluster;

    RottingCluster(long seed, long scrubBytesPerSecond) {
        Shape roles = Shape.separate(1, 3);
        var store = new StoreSettings(1 << 20, 64 << 10, 256 << 10, CHECKPOINT_INTERVAL_MS, scrubBytesPerSecond);
        cluster = new SimulatedCluster(
                new Simulation(seed), new Shape(roles.voters(), roles.brokers(), store, roles.snapshotAfterBytes()));
    }

    /** One partition, led by the first replica. */
    PartitionId createTopic(String name, Integer... replicas) {
        return createTopic(name, Map.of(), replicas);
    }

    /** The same, with records of 64 keys, and a cleaner that is never far behind. */
    PartitionId createCompactedTopic(String name, Integer... replicas) {
        var cleanup = new Cleanup(false, true, -1, -1, 200, 0, 0, 200, 300, "producer", false);
        PartitionId partition = createTopic(name, cleanup.settings(), replicas);
        cluster.ledger().keyBy(partition.topicId(), new Keying(64, 8)).allow(cleanup);
        return partition;
    }

    private PartitionId createTopic(String name, Map<String, String> settings, Integer... replicas) {
        var topic = new NewTopic(name, NewTopic.DEFAULT, NewTopic.DEFAULT, List.of(List.of(replicas)), settings);
        PartitionId partition = cluster.createTopic(topic).get(0);
        cluster.healAndSettle();
        return partition;
    }

    /** Batches of one record and about 2 KB. It does not wait. */
    List<Write> send(PartitionId partition, int count) {
        Connection connection = Connection.direct(cluster.leader(partition));
        List<Write> writes = Stream.generate(() -> cluster.newWrite(partition, 1, 2_000))
                .limit(count)
                .toList();
        writes.forEach(write -> connection.append(write, SimulatedCluster.PATIENCE_MS, outcome -> {}));
        return writes;
    }

    /** Returns when the batches are committed and in segments. */
    void fill(PartitionId partition, int count) {
        List<Write> writes = send(partition, count);
        cluster.await("acknowledgements", () -> writes.stream().allMatch(Write::wasAcknowledged));
        cluster.simulation().runFor(2 * CHECKPOINT_INTERVAL_MS);
    }

    void flip(SimulatedNode node, PartitionId partition, long offset, int positionInBatch) {
        List<Stored> found = batches(node, partition).stream()
                .filter(batch -> batch.offset() == offset)
                .toList();
        assertThat(found).hasSize(1);
        node.machine().flipBit(found.get(0).file(), found.get(0).position() + (long) positionInBatch, 0);
    }

    /** Leaves the node down. */
    void deleteFolder(SimulatedNode node, PartitionId partition) {
        node.machine().restart();
        List<Path> files = files(node, partition, "");
        node.machine().run(() -> {
            for (Path file : files) {
                node.machine().disk().delete(file);
            }
            node.machine().disk().delete(files.get(0).getParent());
        });
        node.machine().kill();
    }

    List<Path> files(SimulatedNode node, PartitionId partition, String suffix) {
        return node.machine().files().stream()
                .filter(file -> file.getParent().endsWith(partition.toString()))
                .filter(file -> file.toString().endsWith(suffix))
                .toList();
    }

    /** In each segment, up to the first whose length is damaged. */
    List<Stored> batches(SimulatedNode node, PartitionId partition) {
        List<Stored> batches = new ArrayList<>();
        for (Path path : files(node, partition, ".log")) {
            ByteBuffer bytes = contents(node, path);
            for (int position = 0; Batch.fitsAt(bytes, position); position += Batch.sizeAt(bytes, position)) {
                Batch batch = Batch.at(bytes, position);
                batches.add(new Stored(path, batch.baseOffset(), position, batch.sizeBytes()));
            }
        }
        return batches;
    }

    /** Whether no broker knows of any damage. */
    boolean isWhole() {
        return cluster.brokers().stream().allMatch(node -> count(node, "storage.damage.open") == 0);
    }

    /** A counter or a gauge of the node's latest run, summed over its tags. */
    double count(SimulatedNode node, String meter) {
        return node.meters().get("millrace." + meter).meters().stream()
                .mapToDouble(each -> each.measure().iterator().next().getValue())
                .sum();
    }

    private static ByteBuffer contents(SimulatedNode node, Path path) {
        try (DiskFile file = node.machine().disk().open(path, Disk.Mode.READ)) {
            ByteBuffer bytes = ByteBuffer.allocate((int) file.size());
            file.read(bytes, 0);
            return bytes.flip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
