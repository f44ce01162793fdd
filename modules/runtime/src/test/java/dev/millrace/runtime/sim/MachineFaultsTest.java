package dev.millrace.runtime.sim;

import static dev.millrace.runtime.Disk.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.AccessDeniedException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class MachineFaultsTest {
    private static final Path FILE = Path.of("/file");

    private final Simulation sim = new Simulation(1);
    private final Machine machine = sim.addMachine("one");

    @BeforeEach
    void createFile() throws IOException {
        write(0, 1, true);
        machine.disk().syncFolder(Path.of("/"));
    }

    private void write(long position, int value, boolean sync) throws IOException {
        try (DiskFile file = machine.disk().open(FILE, Disk.Mode.WRITE)) {
            file.write(ByteBuffer.wrap(new byte[] {(byte) value}), position);
            if (sync) {
                file.sync();
            }
        }
    }

    private int read(long position) throws IOException {
        try (DiskFile file = machine.disk().open(FILE, Disk.Mode.READ)) {
            ByteBuffer one = ByteBuffer.allocate(1);
            file.read(one, position);
            return one.get(0);
        }
    }

    @Test
    void aFullDiskCutsAWriteShortAndTakesOverwrites() throws IOException {
        machine.setDiskCapacity(2 * BLOCK_BYTES);
        try (DiskFile file = machine.disk().open(FILE, Disk.Mode.WRITE)) {
            assertThatThrownBy(() -> file.write(ByteBuffer.allocate(3 * BLOCK_BYTES), 0))
                    .isInstanceOf(InjectedError.class);
            assertThat(file.size()).isEqualTo(2 * BLOCK_BYTES);
            machine.setDiskCapacity(0);
            write(0, 7, true);
            assertThat(read(0)).isEqualTo(7);

            machine.disk().delete(FILE);
            assertThat(machine.diskUsedBytes()).isEqualTo(2 * BLOCK_BYTES);
        }
        assertThat(machine.diskUsedBytes()).isZero();
    }

    @Test
    void whatAFailedSyncCoveredIsSeenButNeverDurable() throws IOException {
        machine.failNextSync();
        assertThatThrownBy(() -> write(0, 2, true)).isInstanceOf(InjectedError.class);
        write(BLOCK_BYTES, 3, true);
        assertThat(read(0)).isEqualTo(2);

        machine.cutPower();
        assertThat(read(0)).isEqualTo(1);
        assertThat(read(BLOCK_BYTES)).isEqualTo(3);
    }

    @Test
    void damageOutlastsAPowerCut() throws IOException {
        write(1, 1, true);
        machine.flipBit(FILE, 0, 2);
        machine.shortenFile(FILE, 1);
        machine.cutPower();
        assertThat(read(0)).isEqualTo(5);
        assertThat(machine.fileBytes(FILE)).isEqualTo(1);

        machine.removeFile(FILE);
        machine.cutPower();
        assertThat(machine.files()).isEmpty();
    }

    @Test
    void aBadSectorIsUnreadableUntilItIsWritten() throws IOException {
        write(512, 2, false);
        machine.breakSector(FILE, 100);
        assertThatThrownBy(() -> read(0)).isInstanceOf(InjectedError.class);
        assertThat(read(512)).isEqualTo(2);
        write(0, 3, false);
        assertThat(read(0)).isEqualTo(3);
    }

    @Test
    void aWipedDiskHoldsAnUnreadableLostAndFound() throws IOException {
        machine.wipeDisk();
        assertThat(machine.disk().list(Path.of("/data"))).containsExactly("lost+found");
        assertThatThrownBy(() -> machine.disk().list(Path.of("/data/lost+found")))
                .isInstanceOf(AccessDeniedException.class);
    }

    @Test
    void onlyAnAllowedCauseMayStopAProcess() {
        machine.allowStopOn(InjectedError.class);
        machine.failNextSync();
        assertThat(machine.run(() -> write(0, 2, true))).isFalse();
        assertThat(machine.stopCause()).containsInstanceOf(UncheckedIOException.class);

        machine.restart();
        assertThatThrownBy(() -> machine.run(() -> machine.disk().list(FILE))).isInstanceOf(AssertionError.class);
    }

    @Test
    void timersFollowADriftingClock() {
        List<Long> firedAtMs = new ArrayList<>();
        machine.loop().schedule(100, () -> firedAtMs.add(sim.nowMs()));
        machine.setClockRate(0.5);
        sim.runFor(1_000);
        assertThat(firedAtMs).containsExactly(200L);
    }
}
