package dev.millrace.storage;

import static dev.millrace.storage.SimulatedStore.ORDERS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import dev.millrace.storage.StoredDamage.Mending;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Tag;

/** Two replicas compact one log at times of their own, under a leader's removal bound, and repair each other. */
class RepairModelTest {
    private RandomGenerator random;
    private ModelLog model;
    private int leaderEpoch;

    @Property(tries = 25, seed = "1")
    @Tag("A23")
    @Tag("A29")
    void noKeyComesBackAndNoLiveRecordIsLost(@ForAll long seed) throws IOException {
        random = new SplittableRandom(seed);
        model = ModelLog.EMPTY;
        leaderEpoch = 0;
        List<StoredReplica> replicas = List.of(newReplica(), newReplica());
        long bound = 0;
        for (int round = 0; round < 8; round++) {
            List<Batch> batches = newBatches();
            model = model.startingAt(model.start() + (random.nextInt(4) == 0 ? random.nextInt(10) : 0));
            for (StoredReplica replica : replicas) {
                replica.append(batches);
                replica.log().deleteBefore(model.start());
                if (random.nextBoolean()) {
                    replica.compact(Math.max(bound, replica.log().removalBound()));
                }
            }
            int damaged = random.nextInt(2);
            StoredReplica replica = replicas.get(damaged);
            damage(replica);
            assertThat(replica.repairFrom(replicas.get(1 - damaged), random.nextInt(8_000)))
                    .isEqualTo(Mending.PROGRESS);
            assertThat(new ModelComparison(model, true).objectionToAll(replica.log(), replica.node.contents(ORDERS)))
                    .isEmpty();
            bound = Math.max(
                    bound,
                    Math.min(
                            replicas.get(0).log().cleanedEnd(),
                            replicas.get(1).log().cleanedEnd()));
            model = model.boundedAt(bound);
        }
    }

    private StoredReplica newReplica() throws IOException {
        return new StoredReplica(random.nextInt(2_000, 30_000), List.of());
    }

    private List<Batch> newBatches() {
        List<Batch> batches = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            var builder = new BatchBuilder();
            for (int left = random.nextInt(1, 4); left > 0; left--) {
                byte[] key = ("k" + random.nextInt(25)).getBytes(UTF_8);
                builder.append(model.end(), key, random.nextInt(3) == 0 ? null : new byte[random.nextInt(600)]);
            }
            Batch batch = builder.build(Codec.NONE);
            leaderEpoch += random.nextInt(15) == 0 ? 1 : 0;
            batch.place(model.end(), leaderEpoch);
            batches.add(batch);
            model = model.plus(batch).committedTo(batch.endOffset());
        }
        return batches;
    }

    private void damage(StoredReplica replica) throws IOException {
        replica.restart();
        for (Segment segment : replica.segments()) {
            long position = random.nextLong(segment.lengthBytes());
            switch (random.nextInt(8)) {
                case 0 -> replica.node.disk.delete(segment.file());
                case 1 -> replica.node.shorten(segment.file(), position);
                case 2 -> replica.node.machine.breakSector(segment.file(), position);
                case 3, 4 -> {
                    replica.node.flipBit(segment.file(), position);
                    replica.node.flipBit(segment.file(), random.nextLong(segment.lengthBytes()));
                }
                default -> {}
            }
        }
    }
}
