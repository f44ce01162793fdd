package dev.millrace.chaos.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import dev.millrace.runtime.sim.Machine;
import java.nio.file.Path;
import java.util.List;
import java.util.random.RandomGenerator;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;

/** Any damage that leaves one good copy of each batch. The model is the clients' history, which the audit checks. */
class RandomDamageTest {
    private static final int ROUNDS = 3;
    private static final long SEVERAL_SCRUBS_MS = 4_000;

    private RottingCluster rotting;
    private SimulatedCluster cluster;
    private RandomGenerator random;
    private PartitionId orders;

    @Tag("A23")
    @Property(tries = 8, seed = "23", shrinking = ShrinkingMode.OFF)
    void theScrubAndThePeersMendItUnderLoadAndPowerCuts(@ForAll long seed) {
        start(seed);
        orders = rotting.createTopic("orders", 1, 2, 3);
        damageInRounds(() -> {
            if (random.nextBoolean()) {
                cluster.brokers().forEach(this::flipOwnShare);
            } else {
                wreckAllButOne();
            }
        });
    }

    @Tag("A23")
    @Tag("A29")
    @Property(tries = 4, seed = "29", shrinking = ShrinkingMode.OFF)
    void andSoTheyDoWhileEachReplicaCompacts(@ForAll long seed) {
        start(seed);
        orders = rotting.createCompactedTopic("orders", 1, 2, 3);
        damageInRounds(this::wreckAllButOne);
        assertThat(cluster.brokers()).anyMatch(node -> node.log(orders).cleanedEnd() > 0);
    }

    private void start(long seed) {
        rotting = new RottingCluster(seed, 4 << 20);
        cluster = rotting.cluster;
        random = cluster.simulation().random();
    }

    private void damageInRounds(Runnable damage) {
        rotting.fill(orders, 100);
        double repaired = 0;
        for (int round = 0; round < ROUNDS; round++) {
            damage.run();
            mendUnderLoad();
            repaired += cluster.brokers().stream()
                    .mapToDouble(node -> rotting.count(node, "storage.damage.repaired"))
                    .sum();
        }
        assertThat(repaired).isPositive();
        cluster.verify();
    }

    private void wreckAllButOne() {
        SimulatedNode spared = any(cluster.brokers());
        cluster.brokers().stream().filter(node -> !node.equals(spared)).forEach(this::wreckFiles);
    }

    private void mendUnderLoad() {
        var producer = new Producer(cluster, orders, Producer.Route.DIRECT);
        var reader = new Reader(cluster, orders);
        Machine victim = any(cluster.brokers()).machine();
        victim.cutPowerAtFileOperation(1 + random.nextInt(60));
        cluster.simulation().runFor(600);
        victim.spareFileOperations();
        producer.finish();
        reader.stop();
        cluster.healAndSettle();
        cluster.simulation().runFor(SEVERAL_SCRUBS_MS);
        cluster.await("the repairs", rotting::isWhole);
    }

    /** Each batch is one node's to damage. */
    private void flipOwnShare(SimulatedNode node) {
        List<RottingCluster.Stored> share = rotting.batches(node, orders).stream()
                .filter(batch -> batch.offset() % 3 == node.id() % 3)
                .toList();
        for (int left = 1 + random.nextInt(8); left > 0; left--) {
            RottingCluster.Stored batch = any(share);
            long position = random.nextInt(random.nextBoolean() ? 27 : batch.sizeBytes());
            node.machine().flipBit(batch.file(), batch.position() + position, random.nextInt(8));
        }
    }

    private void wreckFiles(SimulatedNode node) {
        Machine machine = node.machine();
        for (Path path : rotting.files(node, orders, "")) {
            machine.run(() -> {
                try (DiskFile file = machine.disk().open(path, Disk.Mode.WRITE)) {
                    long position = random.nextLong(Math.max(1, file.size()));
                    switch (file.size() == 0 ? 0 : random.nextInt(4)) {
                        case 0 -> machine.disk().delete(path);
                        case 1 -> file.truncate(position);
                        case 2 -> machine.breakSector(path, position);
                        default -> machine.flipBit(path, position, random.nextInt(8));
                    }
                }
            });
        }
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
