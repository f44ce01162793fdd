package dev.millrace.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.millrace.proto.raft.Entry;
import dev.millrace.proto.raft.HardState;
import dev.millrace.proto.raft.Identity;
import dev.millrace.proto.raft.LogFrame;
import dev.millrace.proto.raft.SnapshotBody;
import dev.millrace.proto.raft.Tip;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import dev.millrace.runtime.real.RealDisk;
import dev.millrace.runtime.sim.InjectedError;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;

/** The store of a sole voter, which has no peer to fall back on. */
class RaftStoreTest {
    private static final Path FOLDER = SimulatedCluster.FOLDER;
    private static final Identity SELF = Identities.of(1, new UUID(1, 1));
    private static final List<String> FILES = List.of("log-a", "log-b", "snapshot-a", "snapshot-b");

    private final RaftMeters meters = new RaftMeters(new SimpleMeterRegistry());
    private Machine machine;
    private RaftStore store;
    private long runs;

    @BeforeEach
    void createStore() throws IOException {
        create(1);
    }

    @Test
    @Tag("A14")
    void aPowerCutInAWriteLeavesAllOfItOrNone() throws IOException {
        Set<Long> outcomes = new TreeSet<>();
        for (int seed = 0; seed < 80; seed++) {
            create(seed);
            commit(write(0, 10));
            machine.cutPowerAtFileOperation(1 + seed % 4);
            machine.run(() -> commit(write(1, 9000)));

            RaftStore.Recovered recovered = restart();
            assertThat(recovered.state().getTerm()).isEqualTo(recovered.log().end());
            outcomes.add(recovered.log().end());
        }
        assertThat(outcomes).containsExactly(1L, 2L);
    }

    @ParameterizedTest
    @FieldSource("FILES")
    @Tag("A18")
    @Tag("A23")
    void aFlippedBitAnywhereIsMendedAfterAPowerCut(String name) throws IOException {
        fill();
        byte[] whole = read(name);
        // Blocks 0 to 4 of a log are its header, three frames and the seal. Each has its fields in its first bytes.
        for (int block = 0; block < (name.startsWith("log") ? 5 : 1); block++) {
            for (int at = 0; at < (name.startsWith("log") ? 80 : 24); at++) {
                machine.flipBit(FOLDER.resolve(name), block * 4096L + at, at % 8);
                machine.cutPower();

                assertFilled(restart());
                assertThat(Arrays.mismatch(read(name), whole)).isNegative();
            }
        }
    }

    @ParameterizedTest
    @FieldSource("FILES")
    @Tag("A18")
    @Tag("A23")
    void aCopyThatIsShortOrMissingOrUnreadableIsMended(String name) throws IOException {
        fill();
        Path path = FOLDER.resolve(name);
        for (int size : List.of(4 * 4096, 3 * 4096, 3 * 4096 + 20, 4096, 10, 0)) {
            try (DiskFile file = machine.disk().open(path, Disk.Mode.WRITE)) {
                file.truncate(size);
            }
            assertFilled(restart());
        }
        machine.breakSector(path, 0);
        assertFilled(restart());
        machine.disk().delete(path);
        assertFilled(restart());

        machine.disk().delete(FOLDER.resolve(FILES.get(FILES.indexOf(name) ^ 1)));
        assertFilled(restart());
    }

    @Test
    @Tag("A23")
    void twoCopiesThatAreDamagedInDifferentFramesMakeOneWhole() throws IOException {
        fill();
        machine.flipBit(FOLDER.resolve("log-a"), 2 * 4096 + 13, 0);
        machine.flipBit(FOLDER.resolve("log-b"), 3 * 4096 + 13, 0);

        assertFilled(restart());
    }

    @ParameterizedTest
    @CsvSource({"log,0", "log,1", "log,2", "log,3", "log,4", "snapshot,0"})
    @Tag("A18")
    @Tag("A23")
    void theOnlyVoterStopsWithoutAGoodCopyAndChangesNothing(String name, int block) throws IOException {
        fill();
        machine.flipBit(FOLDER.resolve(name + "-a"), block * 4096L + 5, 0);
        machine.flipBit(FOLDER.resolve(name + "-b"), block * 4096L + 5, 0);
        byte[][] before = readAll();

        assertThatThrownBy(this::restart)
                .hasMessageStartingWith("%s-a and %<s-b are both damaged".formatted(FOLDER.resolve(name)));
        assertThat(Arrays.deepEquals(readAll(), before)).isTrue();
    }

    @Test
    @Tag("A47")
    void theOnlyVoterDoesNotStartAnewWhenItsFolderIsEmptied() throws IOException {
        machine.wipeDisk();

        assertThatThrownBy(this::restart).hasMessageContaining("log-b are both damaged or missing");
        assertThat(machine.disk().exists(FOLDER)).isFalse();
    }

    @Test
    void anotherNodesLogIsRefused() {
        RaftSettings others = RaftSettings.defaults(2, Map.of(2, machine.address(1)));

        assertThatThrownBy(() -> new RaftStore(machine.disk(), FOLDER, others, meters, 1).recover(true, new UUID(2, 2)))
                .hasMessageContaining("belong to node 1");
    }

    @Test
    @Tag("A22")
    void whatIsRecoveredAfterAFailedSyncSurvivesAPowerCutAtAnyStepOfThat() throws IOException {
        for (int seed = 0; seed < 80; seed++) {
            create(seed);
            commit(write(0, 10));
            Write failing = seed % 2 == 0 ? write(1, 10) : install(2);
            machine.failNextSync();
            assertThatThrownBy(() -> commit(failing)).isInstanceOf(InjectedError.class);
            machine.restart();
            machine.cutPowerAtFileOperation(1 + seed / 2);
            long[] reportedEnd = {1};
            machine.run(() -> reportedEnd[0] = recover(true).log().end());
            machine.cutPower();

            assertThat(restart().log().end()).isGreaterThanOrEqualTo(reportedEnd[0]);
        }
    }

    @Test
    @Tag("A24")
    void whatRecoveryReadFromThePageCacheSurvivesALaterPowerCut() throws IOException {
        for (long seed = 0; seed < 10; seed++) {
            create(seed);
            machine.killAtFileOperation(2);
            machine.run(() -> commit(write(0, 10)));
            assertThat(restart().log().end()).isEqualTo(1);

            machine.cutPower();
            assertThat(restart().log().end()).isEqualTo(1);
        }
    }

    @ParameterizedTest
    @FieldSource("FILES")
    @Tag("A18")
    void installingASnapshotIsAtomicAtEveryStepThoughACopyIsDamaged(String damaged) throws IOException {
        Set<Long> outcomes = new TreeSet<>();
        for (int seed = 0; seed < 48; seed++) {
            create(seed);
            fill();
            machine.flipBit(FOLDER.resolve(damaged), damaged.startsWith("log") ? 4096 + 13 : 13, 0);
            machine.cutPowerAtFileOperation(1 + seed % 12);
            Write install = install(20);
            machine.run(() -> commit(install));

            RaftStore.Recovered recovered = restart();
            assertThat(recovered.state().getTerm())
                    .isEqualTo(recovered.log().tip().getTerm());
            outcomes.add(recovered.log().end());
        }
        assertThat(outcomes).containsExactly(9L, 20L);
    }

    @Test
    @Tag("A18")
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
    @Tag("A23")
    void realFilesAreMendedToo(@TempDir Path temporary) throws IOException {
        Path folder = temporary.resolve("metadata");
        recover(new RealDisk(), folder, false);
        fill();
        Files.write(folder.resolve("log-a"), new byte[] {1}, StandardOpenOption.WRITE);
        Files.delete(folder.resolve("snapshot-a"));
        store.scrub();
        store.snapshots().scrub();
        Files.write(folder.resolve("log-b"), new byte[100]);
        Files.delete(folder.resolve("snapshot-b"));

        assertFilled(recover(new RealDisk(), folder, true));
        assertThat(meters.copiesMended().count()).isEqualTo(4);
    }

    private void create(long seed) throws IOException {
        machine = new Simulation(seed).addMachine("n1");
        recover(false);
    }

    /** A snapshot to 7, and two entries in frames of their own. */
    private void fill() throws IOException {
        commit(install(7));
        commit(write(7, 10));
        commit(write(8, 10));
    }

    private static void assertFilled(RaftStore.Recovered recovered) {
        assertThat(recovered.state()).isEqualTo(state(9));
        assertThat(recovered.log().snapshot()).isPresent();
        assertThat(recovered.log().end()).isEqualTo(9);
    }

    private void commit(Write write) throws IOException {
        store.stage(write);
        store.flush();
    }

    private RaftStore.Recovered restart() throws IOException {
        machine.restart();
        return recover(true);
    }

    private RaftStore.Recovered recover(boolean hasJoined) throws IOException {
        return recover(withoutDirectIo(machine.disk()), FOLDER, hasJoined);
    }

    private RaftStore.Recovered recover(Disk disk, Path folder, boolean hasJoined) throws IOException {
        RaftSettings settings = new RaftSettings(1, Map.of(1, machine.address(1)), 100, 1000, 1);
        store = new RaftStore(disk, folder, settings, meters, ++runs);
        RaftStore.Recovered recovered = store.recover(hasJoined, Identities.storageId(SELF));
        store.flush();
        return recovered;
    }

    /** The harder case: reads show what a failed sync left in the page cache. */
    private static Disk withoutDirectIo(Disk disk) {
        InvocationHandler handler = (proxy, method, args) -> {
            Object[] buffered = Arrays.stream(args)
                    .map(arg -> arg == Disk.Mode.DIRECT ? Disk.Mode.WRITE : arg)
                    .toArray();
            try {
                return method.invoke(disk, buffered);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        };
        return (Disk) Proxy.newProxyInstance(Disk.class.getClassLoader(), new Class<?>[] {Disk.class}, handler);
    }

    private byte[][] readAll() throws IOException {
        byte[][] all = new byte[FILES.size()][];
        for (int i = 0; i < all.length; i++) {
            all[i] = read(FILES.get(i));
        }
        return all;
    }

    private byte[] read(String name) throws IOException {
        try (DiskFile file = machine.disk().open(FOLDER.resolve(name), Disk.Mode.READ)) {
            byte[] bytes = new byte[(int) file.size()];
            file.read(ByteBuffer.wrap(bytes), 0);
            return bytes;
        }
    }

    private static HardState state(long term) {
        return HardState.newBuilder().setSelf(SELF).setTerm(term).build();
    }

    /** Each entry has a term of its own: the offset after it. */
    private static Write write(long offset, int bytes) {
        LogFrame frame = frameAfter(offset)
                .setState(state(offset + 1))
                .addEntries(Entry.newBuilder().setTerm(offset + 1).setData(ByteString.copyFromUtf8("x".repeat(bytes))))
                .build();
        return new Write(Optional.empty(), false, frame, List.of());
    }

    private static Write install(long end) throws IOException {
        LogFrame frame = frameAfter(end).setState(state(end)).build();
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
