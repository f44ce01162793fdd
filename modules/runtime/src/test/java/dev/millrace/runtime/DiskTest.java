package dev.millrace.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.runtime.Disk.Mode;
import dev.millrace.runtime.real.RealDisk;
import dev.millrace.runtime.sim.Simulation;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real disk and the simulated one keep the same contract. */
class DiskTest {
    @Nested
    class Real extends Contract {
        @BeforeEach
        void open(@TempDir Path temporary) {
            disk = new RealDisk();
            folder = temporary;
        }
    }

    @Nested
    class Simulated extends Contract {
        @BeforeEach
        void open() {
            disk = new Simulation(1).addMachine("one").disk();
            folder = Path.of("/");
        }
    }

    abstract static class Contract {
        Disk disk;
        Path folder;

        private Path write(String name, String text, long position) throws IOException {
            try (DiskFile file = disk.open(folder.resolve(name), Mode.WRITE)) {
                file.write(UTF_8.encode(text), position);
                file.sync();
            }
            return folder.resolve(name);
        }

        private String read(String name) throws IOException {
            try (DiskFile file = disk.open(folder.resolve(name), Mode.READ)) {
                ByteBuffer bytes = ByteBuffer.allocate(10_000);
                assertThat(file.read(bytes, 0)).isEqualTo(file.size());
                return UTF_8.decode(bytes.flip()).toString();
            }
        }

        @Test
        void holesAndCutOffTailsReadAsZeros() throws IOException {
            try (DiskFile file = disk.open(write("a", "abcdef", 4094), Mode.WRITE)) {
                file.truncate(4095);
                file.truncate(9000);
            }
            write("a", "z", 4098);
            assertThat(read("a")).isEqualTo("\0".repeat(4094) + "a\0\0\0z");
        }

        @Test
        void directFilesTakeWholeBlocksAndEndWhereTheyEnd() throws IOException {
            ByteBuffer blocks = Disk.allocate(3 * Disk.BLOCK_BYTES);
            try (DiskFile file = disk.open(folder.resolve("a"), Mode.DIRECT_SYNCED)) {
                file.write(blocks.putInt(4096, 42), 0);
                file.truncate(5000);
            }
            try (DiskFile file = disk.open(folder.resolve("a"), Mode.DIRECT)) {
                assertThat(file.read(blocks.clear(), 4096)).isEqualTo(5000 - 4096);
                assertThat(blocks.getInt(0)).isEqualTo(42);
                assertThat(file.read(blocks.clear(), 8192)).isZero();
            }
            assertThat(read("a")).as("a plain read on the same thread").hasSize(5000);
        }

        @Test
        void aRenameReplacesItsTarget() throws IOException {
            disk.rename(write("a", "new", 0), write("b", "older", 0));
            disk.syncFolder(folder);
            assertThat(disk.list(folder)).containsExactly("b");
            assertThat(read("b")).isEqualTo("new");
        }

        @Test
        void onlyAnEmptyFolderCanBeDeleted() throws IOException {
            Path inner = folder.resolve("inner");
            disk.createFolder(inner);
            Path file = write("inner/a", "x", 0);
            disk.createFolder(inner);
            assertThatThrownBy(() -> disk.delete(inner)).isInstanceOf(DirectoryNotEmptyException.class);
            disk.delete(file);
            disk.delete(inner);
            disk.delete(inner);
            assertThat(disk.exists(file)).isFalse();
            assertThat(disk.list(folder)).isEmpty();
            assertThat(disk.usableBytes(folder)).isPositive();
        }

        @Test
        void whatIsMissingIsNamed() {
            assertThatThrownBy(() -> read("a")).isInstanceOf(NoSuchFileException.class);
            assertThatThrownBy(() -> write("no/a", "x", 0)).isInstanceOf(NoSuchFileException.class);
        }

        @Test
        void aLockHasOneHolderAtATime() throws IOException {
            Path path = folder.resolve("lock");
            Closeable held = disk.tryLock(path).orElseThrow();
            assertThat(disk.tryLock(path)).isEmpty();
            held.close();
            disk.tryLock(path).orElseThrow().close();
        }
    }
}
