package dev.millrace.runtime.sim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.Disk.Mode;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PowerCutTest {
    private static final Path ROOT = Path.of("/");
    private static final Path FILE = Path.of("/a");
    private static final int SECTOR_BYTES = 512;

    private interface Story {
        String tell(Machine machine) throws IOException;
    }

    private static Set<String> outcomesOf(Story story) throws IOException {
        Set<String> outcomes = new HashSet<>();
        for (int seed = 0; seed < 400; seed++) {
            outcomes.add(story.tell(new Simulation(seed).addMachine("one")));
        }
        return outcomes;
    }

    private static DiskFile create(Machine machine, Mode mode) throws IOException {
        DiskFile file = machine.disk().open(FILE, mode);
        machine.disk().syncFolder(ROOT);
        return file;
    }

    private static ByteBuffer sectors(String letter, int count) {
        return Disk.allocate(Disk.BLOCK_BYTES)
                .put(letter.repeat(count * SECTOR_BYTES).getBytes(UTF_8))
                .flip();
    }

    /** A letter for each sector, and a dot for zeros. */
    private static String contents(Machine machine) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(1 << 14);
        int size = machine.disk().open(FILE, Mode.READ).read(bytes, 0);
        StringBuilder letters = new StringBuilder();
        for (int at = 0; at < size; at += SECTOR_BYTES) {
            letters.append(bytes.get(at) == 0 ? '.' : (char) bytes.get(at));
        }
        return letters.toString();
    }

    @Test
    void unsyncedSectorsLandInAnyCombinationAndSyncedOnesStay() throws IOException {
        assertThat(outcomesOf(machine -> {
                    DiskFile file = create(machine, Mode.WRITE);
                    file.write(sectors("a", 1), 0);
                    file.sync();
                    file.write(sectors("b", 2), SECTOR_BYTES);
                    machine.cutPower();
                    return contents(machine);
                }))
                .containsExactlyInAnyOrder("a", "abb", "ab.", "a.b", "a..");
    }

    @Test
    void aKillKeepsThePageCacheButDoesNotSyncIt() throws IOException {
        assertThat(outcomesOf(machine -> {
                    create(machine, Mode.WRITE).write(sectors("a", 1), 0);
                    machine.kill();
                    String afterKill = contents(machine);
                    machine.cutPower();
                    return afterKill + "/" + contents(machine);
                }))
                .containsExactlyInAnyOrder("a/a", "a/.", "a/");
    }

    @Test
    void aSyncedWriteIsDurableOnceItReturnsAndMayTearBefore() throws IOException {
        assertThat(outcomesOf(machine -> {
                    DiskFile file = create(machine, Mode.DIRECT_SYNCED);
                    machine.cutPowerAtFileOperation(2);
                    machine.run(() -> {
                        file.write(sectors("a", 8), 0);
                        file.write(sectors("b", 8), Disk.BLOCK_BYTES);
                    });
                    return contents(machine);
                }))
                .allMatch(letters -> letters.startsWith("aaaaaaaa"))
                .contains("aaaaaaaa", "aaaaaaaabbbbbbbb")
                .anyMatch(letters -> letters.contains(".b"));
    }

    @Test
    void unsyncedNamesMayBeUndoneThoughTheContentsWereSynced() throws IOException {
        assertThat(outcomesOf(machine -> {
                    machine.disk().open(FILE, Mode.WRITE).sync();
                    machine.disk().rename(FILE, Path.of("/b"));
                    machine.cutPower();
                    return machine.disk().list(ROOT).toString();
                }))
                .containsExactlyInAnyOrder("[]", "[a]", "[b]");
    }

    @Test
    void anUnsyncedDeleteMayBeUndone() throws IOException {
        assertThat(outcomesOf(machine -> {
                    create(machine, Mode.WRITE);
                    machine.disk().delete(FILE);
                    machine.cutPower();
                    return machine.disk().list(ROOT).toString();
                }))
                .containsExactlyInAnyOrder("[]", "[a]");
    }

    @Test
    void aCrashInAJobStopsItThereAndFreesItsLocks() throws IOException {
        Simulation sim = new Simulation(1);
        Machine machine = sim.addMachine("one");
        Disk disk = machine.disk();
        List<String> steps = new ArrayList<>();
        assertThat(disk.tryLock(FILE)).isPresent();
        machine.killAtFileOperation(2);
        machine.loop()
                .newWorker("w")
                .submit(
                        () -> {
                            for (String name : List.of("x", "y", "z")) {
                                disk.createFolder(ROOT.resolve(name));
                                steps.add(name);
                            }
                            return "done";
                        },
                        steps::add,
                        error -> steps.add("failed"));
        sim.runFor(100);
        assertThat(steps).containsExactly("x");
        assertThat(machine.isUp()).isFalse();
        assertThat(machine.disk().tryLock(FILE)).isPresent();
    }

    @Test
    void directIoMustBeAligned() throws IOException {
        DiskFile file = create(new Simulation(1).addMachine("one"), Mode.DIRECT);
        assertThatIllegalArgumentException().isThrownBy(() -> file.write(sectors("a", 8), SECTOR_BYTES));
        assertThatIllegalArgumentException().isThrownBy(() -> file.write(sectors("a", 1), 0));
        assertThatIllegalArgumentException().isThrownBy(() -> file.read(ByteBuffer.allocate(Disk.BLOCK_BYTES), 0));
    }
}
