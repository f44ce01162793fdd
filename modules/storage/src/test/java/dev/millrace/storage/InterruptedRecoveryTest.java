package dev.millrace.storage;

import static dev.millrace.storage.DamageStory.JOURNAL;
import static dev.millrace.storage.DamageStory.QUARANTINE;
import static dev.millrace.storage.SimulatedStore.HOME;
import static dev.millrace.storage.SimulatedStore.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.LostLogs;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import dev.millrace.runtime.sim.Machine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Recovery that is cut short at any file operation ends, the next time, just as if it had not been. */
@Tag("A24")
class InterruptedRecoveryTest {
    enum Damage {
        NONE,
        ONE_COPY_OF_EACH,
        BATCH,
        FRAME,
        SHORT_JOURNAL,
        MANIFEST,
        MISSING_HEAD
    }

    private record Outcome(LostLogs lost, long ordersEnd, List<String> quarantinedFiles) {}

    @ParameterizedTest
    @EnumSource
    void aCrashAtAnyFileOperationChangesNothing(Damage damage) throws IOException {
        Outcome expected = outcomeOf(damaged(0, damage));
        boolean finished = false;
        for (int operation = 1; !finished; operation++) {
            for (int variant = 0; variant < 3; variant++) {
                DamageStory story = damaged(3L * operation + variant, damage);
                Machine machine = story.node.machine;
                machine.restart();
                if (variant == 0) {
                    machine.cutPowerAtFileOperation(operation);
                } else {
                    machine.killAtFileOperation(operation);
                }
                finished = machine.run(story.node::open);
                if (variant == 2) { // The next start decides from what the kill left unsynced, and then loses that.
                    machine.restart();
                    machine.cutPowerAtFileOperation(1 + story.node.sim.random().nextInt(40));
                    machine.run(story.node::open);
                }
                assertThat(outcomeOf(story))
                        .as("operation %d, variant %d", operation, variant)
                        .isEqualTo(expected);
            }
        }
    }

    private static DamageStory damaged(long seed, Damage damage) throws IOException {
        var story = new DamageStory(seed);
        Machine machine = story.node.machine;
        switch (damage) {
            case NONE -> {}
            case ONE_COPY_OF_EACH -> flip(machine, "identity", "checkpoint", "manifest-0");
            case BATCH -> machine.flipBit(JOURNAL, DamageStory.recordAt(3, 0), 0);
            case FRAME -> machine.flipBit(JOURNAL, DamageStory.entryAt(3, 0), 0);
            case SHORT_JOURNAL -> {
                try (DiskFile journal = machine.disk().open(JOURNAL, Disk.Mode.WRITE)) {
                    journal.truncate(DamageStory.entryAt(3, 1));
                    journal.sync();
                }
            }
            case MANIFEST -> flip(machine, "manifest-0", "manifest-0.copy");
            case MISSING_HEAD -> machine.disk().delete(HOME.resolve("checkpoint"));
        }
        machine.disk().syncFolder(HOME);
        return story;
    }

    private static void flip(Machine machine, String... names) {
        for (String name : names) {
            machine.flipBit(HOME.resolve(name), 14, 0);
        }
    }

    /** A journal's copy is named at random, and what was made in place of a moved file may have joined it. */
    private static Outcome outcomeOf(DamageStory story) throws IOException {
        story.recover();
        story.node.cutPowerAndReopen();
        List<String> kept = story.node.machine.files().stream()
                .filter(file -> file.startsWith(QUARANTINE) && !file.endsWith("checkpoint"))
                .map(Path::toString)
                .map(name -> name.replaceAll("journal-.*", "journal"))
                .toList();
        return new Outcome(story.truthfulLoss(), story.node.log(ORDERS).end(), kept);
    }
}
