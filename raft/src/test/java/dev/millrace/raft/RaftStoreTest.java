package dev.millrace.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.millrace.proto.raft.Entry;
import dev.millrace.proto.raft.HardState;
import dev.millrace.proto.raft.LogFrame;
import dev.millrace.proto.raft.Membership;
import dev.millrace.proto.raft.SnapshotBody;
import dev.millrace.proto.raft.Tip;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RaftStoreTest {
    private static final Path LOG = SimulatedCluster.FOLDER.resolve("log");

    private final Simulation sim = new Simulation(1);
    private Machine machine = sim.addMachine("n1");
    private RaftStore store;

    @Test
    void aPowerCutInAWriteLeavesAllOfItOrNone() throws IOException {
        Set<Long> outcomes = new TreeSet<>();
        for (long seed = 0; seed < 40; seed++) {
            machine = new Simulation(seed).addMachine("n1");
            recover();
            store.write(write(0, 10));
            machine.cutPowerAtFileOperation(2);
            machine.run(() -> store.write(write(1, 9000)));
            machine.restart();

            RaftStore.Recovered recovered = recover();
            assertThat(recovered.state().getTerm()).isEqualTo(recovered.log().end());
            outcomes.add(recovered.log().end());
        }
        assertThat(outcomes).containsExactly(1L, 2L);
    }

    /** Block 0 is the file's header, 1 its first frame, and 3 its last. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3})
    void damageToAnythingSyncedStopsTheNodeAndNamesTheFile(int block) throws IOException {
        recover();
        store.write(write(0, 10));
        store.write(write(1, 10));
        SimulatedCluster.flipBit(machine.disk(), LOG, block * 4096L + 13);

        assertThatThrownBy(this::recover).hasMessageStartingWith(LOG + " is damaged at byte " + block * 4096);
    }

    @Test
    void whatRecoveryReadFromThePageCacheSurvivesALaterPowerCut() throws IOException {
        for (long seed = 0; seed < 10; seed++) {
            machine = new Simulation(seed).addMachine("n1");
            recover();
            machine.killAtFileOperation(2);
            machine.run(() -> store.write(write(0, 10)));
            machine.restart();
            assertThat(recover().log().end()).isEqualTo(1);

            machine.cutPower();
            machine.restart();
            assertThat(recover().log().end()).isEqualTo(1);
        }
    }

    @Test
    void installingASnapshotIsAtomicAtEveryStep() throws IOException {
        Set<Long> outcomes = new TreeSet<>();
        for (int step = 1; step <= 20; step++) {
            machine = new Simulation(step).addMachine("n1");
            recover();
            store.write(write(0, 10));
            machine.cutPowerAtFileOperation(step);
            Write install = install(7);
            machine.run(() -> store.write(install));
            machine.restart();

            RaftStore.Recovered recovered = recover();
            assertThat(recovered.state().getTerm())
                    .isEqualTo(recovered.log().tip().getTerm());
            outcomes.add(recovered.log().end());
        }
        assertThat(outcomes).containsExactly(1L, 7L);
    }

    @Test
    void aNewSnapshotReplacesTheOld() throws IOException {
        recover();
        store.write(install(7));
        store.write(install(9));

        assertThat(machine.disk().list(SimulatedCluster.FOLDER))
                .containsExactly("log", "snapshot-00000000000000000009");
    }

    @Test
    void theOnlyVoterStopsAtADamagedSnapshot() throws IOException {
        recover();
        store.write(install(7));
        Path snapshot = new RaftFolder(machine.disk(), SimulatedCluster.FOLDER).snapshotPath(7);
        SimulatedCluster.flipBit(machine.disk(), snapshot, 9);

        assertThatThrownBy(this::recover).hasMessageStartingWith(snapshot + " cannot be used: its checksum is wrong");
    }

    @Test
    void everyFlippedBitAndEveryCutInASnapshotIsNoticed() throws IOException {
        byte[] whole = install(7).received().orElseThrow().bytes().toByteArray();
        for (int bit = 0; bit < whole.length * 8; bit++) {
            byte[] flipped = whole.clone();
            flipped[bit / 8] ^= (byte) (1 << (bit % 8));
            byte[] cut = Arrays.copyOf(whole, bit / 8);
            assertThatThrownBy(() -> Snapshot.decode(flipped)).isInstanceOf(Snapshot.Damaged.class);
            assertThatThrownBy(() -> Snapshot.decode(cut)).isInstanceOf(Snapshot.Damaged.class);
        }
    }

    @Test
    void aFullDiskTakesHundredsOfCommitsInTheReserve() throws IOException {
        recover();
        recover(full(machine.disk()));
        try (DiskFile file = machine.disk().open(LOG, Disk.Mode.READ)) {
            long size = file.size();
            for (int offset = 0; offset < 250; offset++) {
                store.write(write(offset, 100));
            }
            assertThat(file.size()).isEqualTo(size);
        }
    }

    @Test
    void aFullDiskPutsOffSnapshots() throws IOException {
        recover();
        List<Snapshot> stored = new ArrayList<>();
        RaftFolder folder = new RaftFolder(full(machine.disk()), SimulatedCluster.FOLDER);
        Snapshotter snapshotter = new Snapshotter(machine.loop(), folder, settings(), stored::add);

        snapshotter.take(Tip.newBuilder().setEnd(1).build(), Membership.getDefaultInstance(), List.of());
        sim.runFor(100);

        assertThat(stored).isEmpty();
        assertThat(machine.disk().list(SimulatedCluster.FOLDER)).containsExactly("log");
    }

    private RaftStore.Recovered recover() throws IOException {
        return recover(machine.disk());
    }

    private RaftStore.Recovered recover(Disk disk) throws IOException {
        store = new RaftStore(disk, new RaftFolder(disk, SimulatedCluster.FOLDER), settings(), 42);
        return store.recover();
    }

    private RaftSettings settings() {
        return RaftSettings.defaults(1, Map.of(1, machine.address(1)));
    }

    /** The same disk, reporting no free space. */
    private static Disk full(Disk disk) {
        return (Disk) Proxy.newProxyInstance(
                Disk.class.getClassLoader(),
                new Class<?>[] {Disk.class},
                (proxy, method, args) -> method.getName().equals("usableBytes") ? 0L : method.invoke(disk, args));
    }

    /** Each entry has a term of its own: the offset after it. */
    private static Write write(long offset, int bytes) {
        LogFrame frame = frameAfter(offset)
                .setState(HardState.newBuilder().setTerm(offset + 1))
                .addEntries(Entry.newBuilder().setTerm(offset + 1).setData(ByteString.copyFromUtf8("x".repeat(bytes))))
                .build();
        return new Write(Optional.empty(), false, frame, List.of());
    }

    private static Write install(long end) throws IOException {
        LogFrame frame =
                frameAfter(end).setState(HardState.newBuilder().setTerm(end)).build();
        SnapshotBody body = SnapshotBody.newBuilder()
                .setTip(frame.getAfter())
                .addChunks(ByteString.copyFromUtf8("state"))
                .build();
        return new Write(Optional.of(Snapshot.encode(body)), true, frame, List.of());
    }

    private static LogFrame.Builder frameAfter(long end) {
        return LogFrame.newBuilder().setAfter(Tip.newBuilder().setEnd(end).setTerm(end));
    }
}
