package dev.millrace.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.google.protobuf.ByteString;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CheckedFileTest {
    private static final Path PATH = Path.of("/state");
    private static final int MAGIC = 0x4d494c4c;
    private static final ByteString OLD = ByteString.copyFromUtf8("old");
    private static final ByteString NEW = ByteString.copyFromUtf8("new");

    private final Machine machine = new Simulation(1).addMachine("one");

    private static CheckedFile fileOn(Machine machine) {
        return new CheckedFile(machine.disk(), PATH, MAGIC, 1);
    }

    @Test
    void aMissingFileIsEmpty() throws IOException {
        assertThat(fileOn(machine).read()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3000})
    @Tag("A24")
    void aPowerCutLeavesTheOldContentsOrTheNew(int repeats) throws IOException {
        ByteString next = ByteString.copyFromUtf8("new".repeat(repeats));
        Set<ByteString> seenAfterInterruption = new HashSet<>();
        for (int seed = 0; seed < 200; seed++) {
            Machine victim = new Simulation(seed).addMachine("victim");
            fileOn(victim).write(OLD);
            victim.cutPowerAtFileOperation(1 + seed % 8);
            boolean finished = victim.run(() -> fileOn(victim).write(next));
            victim.cutPower();

            ByteString found = fileOn(victim).read().orElseThrow();
            if (finished) {
                assertThat(found).isEqualTo(next);
            } else {
                seenAfterInterruption.add(found);
            }
            fileOn(victim).write(OLD);
            assertThat(fileOn(victim).read()).contains(OLD);
        }
        assertThat(seenAfterInterruption).isEqualTo(Set.of(OLD, next));
    }

    @Test
    @Tag("A24")
    void soDoesOneDuringTheReadThatFollowsAKill() throws IOException {
        ByteString next = ByteString.copyFromUtf8("new".repeat(1_000));
        for (int seed = 0; seed < 2_000; seed++) {
            Machine victim = new Simulation(seed).addMachine("victim");
            fileOn(victim).write(OLD);
            victim.killAtFileOperation(1 + seed % 2);
            victim.run(() -> fileOn(victim).write(next));
            victim.restart();
            victim.cutPowerAtFileOperation(1 + seed / 2 % 2);
            victim.run(() -> fileOn(victim).read());
            victim.cutPower();

            assertThat(fileOn(victim).read().orElseThrow()).isIn(OLD, next);
        }
    }

    @Test
    void aFlipOfAnyBitIsHealedBeforeTheSameFlipInTheOtherCopy() throws IOException {
        fileOn(machine).write(OLD);
        for (int bit = 0; bit < (OLD.size() + 16) * Byte.SIZE; bit++) {
            for (int copyAt : new int[] {0, Disk.BLOCK_BYTES}) {
                machine.flipBit(PATH, copyAt + bit / Byte.SIZE, bit % Byte.SIZE);
                assertHeals();
            }
        }
    }

    @Test
    void aBadSectorOrALostEndIsHealed() throws IOException {
        fileOn(machine).write(OLD);
        machine.breakSector(PATH, 0);
        assertHeals();
        machine.breakSector(PATH, Disk.BLOCK_BYTES);
        assertHeals();
        try (DiskFile file = machine.disk().open(PATH, Disk.Mode.WRITE)) {
            file.truncate(101);
        }
        assertHeals();
    }

    @Test
    void damageToBothCopiesIsNamed() throws IOException {
        fileOn(machine).write(OLD);
        machine.flipBit(PATH, 7, 1);
        machine.flipBit(PATH, Disk.BLOCK_BYTES + 7, 1);
        assertThatIOException()
                .isThrownBy(fileOn(machine)::read)
                .isInstanceOf(CheckedFile.DamagedException.class)
                .withMessageContaining("/state is damaged");
    }

    @Test
    void anEmptiedFileIsDamagedAndNotMissing() throws IOException {
        machine.disk().open(PATH, Disk.Mode.WRITE).close();
        assertThatIOException().isThrownBy(fileOn(machine)::read).isInstanceOf(CheckedFile.DamagedException.class);
    }

    @Test
    void anotherVersionIsNamedEvenIfOneCopyIsDamaged() throws IOException {
        new CheckedFile(machine.disk(), PATH, MAGIC, 2).write(OLD);
        machine.flipBit(PATH, 13, 0);
        assertThatIOException()
                .isThrownBy(fileOn(machine)::read)
                .isNotInstanceOf(CheckedFile.DamagedException.class)
                .withMessageContaining("format version 2");
    }

    @Test
    @Tag("A22")
    void whatIsReadAfterAFailedSyncIsDurable() throws IOException {
        fileOn(machine).write(OLD);
        machine.failNextSync();
        assertThatIOException().isThrownBy(() -> fileOn(machine).write(NEW));
        machine.restart();
        assertThat(fileOn(machine).read()).contains(NEW);
        machine.cutPower();
        assertThat(fileOn(machine).read()).contains(NEW);
    }

    @Test
    void isRewrittenOnAFullDisk() throws IOException {
        fileOn(machine).write(OLD);
        machine.setDiskCapacity(0);
        fileOn(machine).write(NEW);
        assertThat(fileOn(machine).read()).contains(NEW);
    }

    private void assertHeals() throws IOException {
        CheckedFile damaged = fileOn(machine);
        assertThat(damaged.read()).contains(OLD);
        assertThat(damaged.wasHealed()).isTrue();
        CheckedFile healed = fileOn(machine);
        assertThat(healed.read()).contains(OLD);
        assertThat(healed.wasHealed()).isFalse();
    }
}
