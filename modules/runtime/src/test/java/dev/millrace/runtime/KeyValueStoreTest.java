package dev.millrace.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.runtime.KeyValueStore.Change;
import dev.millrace.runtime.real.RocksStores;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class KeyValueStoreTest {
    @TempDir
    Path folder;

    static Stream<KeyValueStores> both() {
        return Stream.of(new RocksStores(), new Simulation(1).addMachine("one").stores());
    }

    @ParameterizedTest
    @MethodSource("both")
    void itIsAMapInUnsignedOrderThatLastsUntilItIsDeleted(KeyValueStores stores) throws IOException {
        try (KeyValueStore store = stores.open(folder)) {
            store.write(List.of(put("ff"), put("80"), put("01"), put("02"), put("0200"), put("03"), put("7f")));
            store.write(List.of(put("04"), new Change(hex("04"), null)));
            store.deleteRange(hex("02"), hex("03"));
        }

        try (KeyValueStore store = stores.open(folder)) {
            assertThat(store.get(hex("03"))).isEqualTo(hex("03"));
            assertThat(store.get(hex("04"))).isNull();
            assertThat(keys(store, 9)).containsExactly(hex("01"), hex("03"), hex("7f"), hex("80"));
            assertThat(keys(store, 2)).containsExactly(hex("01"), hex("03"));
        }

        stores.delete(folder);
        try (KeyValueStore store = stores.open(folder)) {
            assertThat(keys(store, 9)).isEmpty();
        }
    }

    @Test
    void aSimulatedKillLosesTheLatestWritesWhole() throws IOException {
        Machine machine = new Simulation(1).addMachine("one");
        KeyValueStore store = machine.stores().open(folder);
        for (int i = 10; i < 30; i++) {
            store.write(List.of(put(i + "00"), put(i + "01")));
        }

        machine.restart();

        assertThat(keys(machine.stores().open(folder), 99)).hasSize(32).endsWith(hex("2501"));
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void theCopyOfTheNativeLibraryIsDeletedOnceLoaded() throws IOException {
        new RocksStores().open(folder).close();

        assertThat(Files.readAllLines(Path.of("/proc/self/maps")))
                .filteredOn(mapping -> mapping.contains("librocksdbjni"))
                .isNotEmpty()
                .allMatch(mapping -> mapping.endsWith("(deleted)"));
    }

    private static List<ByteString> keys(KeyValueStore store, int limit) throws IOException {
        return store.scan(hex("01"), hex("ff"), limit).stream()
                .map(entry -> entry.getKey())
                .toList();
    }

    private static Change put(String key) {
        return new Change(hex(key), hex(key));
    }

    private static ByteString hex(String digits) {
        return ByteString.fromHex(digits);
    }
}
