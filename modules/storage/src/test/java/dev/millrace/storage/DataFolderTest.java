package dev.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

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
        assertThatThrownBy(() -> open(1)).hasMessageContainingAll("identity", "missing");
    }

    @Test
    void leavesLostAndFoundAlone() throws IOException {
        machine.disk().createFolder(ROOT.getParent());
        machine.disk().createFolder(ROOT);
        machine.disk().createFolder(ROOT.resolve("lost+found"));
        open(1).close();
        assertThat(machine.disk().list(ROOT)).containsExactly("lost+found", "millrace");
    }
}
