package dev.millrace.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.google.protobuf.ByteString;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

class CheckedFileTest {
    private static final Path PATH = Path.of("/state");
    private static final int MAGIC = 0x4d494c4c;
    private static final ByteString OLD = ByteString.copyFromUtf8("old");
    private static final ByteString NEW = ByteString.copyFromUtf8("new".repeat(3000));

    private final Machine machine = new Simulation(1).addMachine("one");

    private static CheckedFile fileOn(Machine machine) {
        return new CheckedFile(machine.disk(), PATH, MAGIC, 1);
    }

    @Test
    void aMissingFileIsEmpty() throws IOException {
        assertThat(fileOn(machine).read()).isEmpty();
    }

    @Test
    void aPowerCutLeavesTheOldContentsOrTheNew() throws IOException {
        Set<ByteString> seenAfterInterruption = new HashSet<>();
        for (int seed = 0; seed < 200; seed++) {
            Machine victim = new Simulation(seed).addMachine("victim");
            fileOn(victim).write(OLD);
            victim.cutPowerAtFileOperation(1 + seed % 8);
            boolean finished = victim.run(() -> fileOn(victim).write(NEW));
            victim.cutPower();

            ByteString found = fileOn(victim).read().orElseThrow();
            if (finished) {
                assertThat(found).isEqualTo(NEW);
            } else {
                seenAfterInterruption.add(found);
            }
            fileOn(victim).write(OLD);
            assertThat(fileOn(victim).read()).contains(OLD);
        }
        assertThat(seenAfterInterruption).isEqualTo(Set.of(OLD, NEW));
    }

    @Test
    void damageToAnyByteIsFound() throws IOException {
        for (int position = 0; position < OLD.size() + 12; position++) {
            fileOn(machine).write(OLD);
            try (DiskFile file = machine.disk().open(PATH, Disk.Mode.WRITE)) {
                ByteBuffer one = ByteBuffer.allocate(1);
                file.read(one, position);
                file.write(one.put(0, (byte) ~one.get(0)).flip(), position);
            }
            assertThatIOException().isThrownBy(fileOn(machine)::read).withMessageContaining("/state is damaged");
        }
    }

    @Test
    void anEmptiedFileIsDamagedAndNotMissing() throws IOException {
        machine.disk().open(PATH, Disk.Mode.WRITE).close();
        assertThatIOException().isThrownBy(fileOn(machine)::read).withMessageContaining("0 bytes long");
    }

    @Test
    void anotherVersionIsNamed() throws IOException {
        new CheckedFile(machine.disk(), PATH, MAGIC, 2).write(OLD);
        assertThatIOException().isThrownBy(fileOn(machine)::read).withMessageContaining("format version 2");
    }
}
