package dev.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.proto.LostLogs;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("A48")
class DataFolderTest {
    private static final Path ROOT = Path.of("/volume/data");

    private final Machine machine = new Simulation(1).addMachine("node");

    private DataFolder open(int nodeId) throws IOException {
        return DataFolder.open(machine.disk(), ROOT, nodeId, machine.loop()::randomUuid);
    }

    @Test
    void keepsItsIdentityThroughAPowerCut() throws IOException {
        DataFolder first = open(1);
        assertThat(first.clusterId()).isEmpty();
        first.bindCluster("mill");
        machine.cutPower();
        machine.restart();

        DataFolder second = open(1);
        assertThat(second.storageId()).isEqualTo(first.storageId());
        assertThat(second.clusterId()).contains("mill");
        assertThat(machine.disk().exists(second.metadataFolder())).isTrue();
    }

    @Test
    @Tag("A24")
    void doesNotBuildOnAFolderThatAKilledStartMadeAndThatCannotBeSynced() throws IOException {
        machine.disk().createFolder(ROOT.getParent());
        machine.failNextSync();
        assertThatThrownBy(() -> open(1)).isInstanceOf(IOException.class);
    }

    @Test
    void refusesASecondProcessUntilTheFirstLetsGo() throws IOException {
        DataFolder first = open(1);
        assertThatThrownBy(() -> open(1)).hasMessageContainingAll("Another process", ROOT.toString());
        first.close();
        assertThat(open(1).storageId()).isEqualTo(first.storageId());
    }

    @Test
    void refusesAnotherNodeAndStaysUnlocked() throws IOException {
        open(1).close();
        assertThatThrownBy(() -> open(2)).hasMessageContainingAll("belongs to node 1", "node.id");
        open(1).close();
    }

    @Test
    void refusesAnotherCluster() throws IOException {
        DataFolder folder = open(1);
        folder.bindCluster("mill");
        folder.bindCluster("mill");
        assertThatThrownBy(() -> folder.bindCluster("race")).hasMessageContainingAll("mill", "race", "log.dirs");
    }

    @Test
    void refusesDataThatHasLostItsIdentity() throws IOException {
        try (DataFolder folder = open(1)) {
            machine.disk().createFolder(folder.metadataFolder().resolve("log"));
        }
        machine.disk().delete(ROOT.resolve("millrace/identity"));
        assertThatThrownBy(() -> open(1)).hasMessageContainingAll("identity", "missing", "start again");
    }

    @Test
    void refusesAnIdentityBeyondRepairAndNamesTheCure() throws IOException {
        open(1).close();
        machine.flipBit(ROOT.resolve("millrace/identity"), 14, 0);
        machine.flipBit(ROOT.resolve("millrace/identity"), Disk.BLOCK_BYTES + 14, 0);
        assertThatThrownBy(() -> open(1)).hasMessageContainingAll("identity is damaged", "start again");
    }

    @Test
    void addsUpLostLogsEvenOnAFullDiskAndCountsManyAsAll() throws IOException {
        open(1).close();
        machine.setDiskCapacity(0);
        DataFolder folder = open(1);
        folder.bindCluster("mill");
        folder.recordLost(partitions(0, 60));
        folder.recordLost(partitions(40, 100));
        assertThat(folder.lostLogs()).isEqualTo(partitions(0, 100));
        folder.recordLost(partitions(100, 101));
        assertThat(folder.lostLogs()).isEqualTo(LostLogs.ALL);
        folder.recordLost(partitions(0, 1));
        assertThat(folder.lostLogs()).isEqualTo(LostLogs.ALL);
    }

    @Test
    void startsOnAWipedVolumeAndLeavesItsUnreadableLostAndFoundAlone() throws IOException {
        Path volume = Path.of("/data");
        machine.wipeDisk();
        machine.restart();
        DataFolder folder = DataFolder.open(machine.disk(), volume, 1, machine.loop()::randomUuid);
        JournaledStore.open(machine.loop(), machine.disk(), folder, SimulatedStore.TINY, new SimpleMeterRegistry());
        assertThat(folder.lostLogs()).isEqualTo(LostLogs.NONE);
        assertThat(machine.disk().list(volume)).containsExactly("lost+found", "millrace");
    }

    private static LostLogs partitions(int first, int end) {
        return new LostLogs(
                false,
                IntStream.range(first, end).mapToObj(SimulatedStore::partition).toList());
    }
}
