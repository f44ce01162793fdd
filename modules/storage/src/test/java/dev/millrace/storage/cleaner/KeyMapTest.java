package dev.millrace.storage.cleaner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyMapTest {
    private final Machine machine = new Simulation(1).addMachine("node");
    private final Effort effort = new Effort(machine.loop());
    private final Scratch scratch = new Scratch(machine.disk(), Path.of("/scratch"));
    private final List<Long> superseded = new ArrayList<>();

    @ParameterizedTest
    @ValueSource(longs = {0, 1_024, 20_000, 1 << 20})
    @Tag("A31")
    void findsWhatAMapOfAllTheKeysWould(long memoryBytes) throws IOException {
        var random = new SplittableRandom(memoryBytes);
        var model = new HashMap<String, Long>();
        var expected = new ArrayList<Long>();
        try (KeyMap keys = keyMap(memoryBytes)) {
            for (long number = 0; number < 2_000; number++) {
                // Of every length around the longest that is kept as it is, and alike but for their ends.
                String key = "\0".repeat(random.nextInt(80)) + "abcdefgh".substring(random.nextInt(9));
                keys.add(UTF_8.encode(key), number);
                Long earlier = model.put(key, number);
                if (earlier != null) {
                    expected.add(earlier);
                }
            }
            assertThat(keys.settle()).isTrue();
        }
        assertThat(superseded.stream().sorted())
                .containsExactlyElementsOf(expected.stream().sorted().toList());
        assertThat(machine.files()).isEmpty();
    }

    @Test
    void tellsKeysApartWhoseHashesAreTheSame() {
        var table = new KeyTable(1 << 20);
        var entry = new KeyEntry();
        for (int key = 0; key < 300; key++) {
            assertThat(table.put(entry.of(keyOf(key), key), 0, 42)).isEqualTo(KeyTable.ADDED);
        }
        for (int key = 0; key < 300; key++) {
            assertThat(table.put(entry.of(keyOf(key), 1_000 + key), 0, 42)).isEqualTo(key);
        }
    }

    @Test
    void twentyTablefulsOfKeysAreWrittenOnceAndReadOnce() throws IOException {
        int count = 20 * 16_384;
        try (KeyMap keys = keyMap(1 << 20)) {
            addDistinct(keys, count);
            assertThat(keys.settle()).isTrue();
        }
        long entryBytes = 1 + Integer.BYTES + Long.BYTES;
        assertThat(superseded).isEmpty();
        assertThat(effort.writtenBytes())
                .isEqualTo(effort.readBytes())
                .isCloseTo(count * entryBytes, withinPercentage(10));
    }

    @Test
    void failsRatherThanBelieveADamagedScratchFile() throws IOException {
        try (KeyMap keys = keyMap(1_024)) {
            addDistinct(keys, 3_000);
            machine.flipBit(machine.files().get(0), 100, 0);

            assertThatIOException().isThrownBy(keys::settle).withMessageContaining("is damaged");
        }
        assertThat(machine.files()).isEmpty();
    }

    @Test
    void writesNoMoreThanThereIsRoomFor() throws IOException {
        try (KeyMap keys = keyMap(1_024)) {
            effort.begin(Long.MAX_VALUE, 10_000);

            assertThatIOException().isThrownBy(() -> addDistinct(keys, 3_000)).withMessageContaining("no room");
            assertThat(machine.fileBytes(machine.files().get(0))).isLessThanOrEqualTo(10_000);
        }
    }

    private KeyMap keyMap(long memoryBytes) {
        effort.begin(Long.MAX_VALUE, Long.MAX_VALUE);
        return new KeyMap(new Memory(memoryBytes), scratch, effort, 7, superseded::add);
    }

    private static void addDistinct(KeyMap keys, int count) throws IOException {
        for (int key = 0; key < count; key++) {
            keys.add(keyOf(key), key);
        }
    }

    private static ByteBuffer keyOf(int number) {
        return ByteBuffer.allocate(Integer.BYTES).putInt(0, number);
    }
}
