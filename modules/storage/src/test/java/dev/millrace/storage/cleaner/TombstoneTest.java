package dev.millrace.storage.cleaner;

import static dev.millrace.storage.cleaner.CleanedStore.NEVER;
import static dev.millrace.storage.cleaner.CleanedStore.TINY;
import static dev.millrace.storage.cleaner.CleanedStore.USERS;
import static dev.millrace.storage.cleaner.CleanedStore.compacting;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.records.Batch;
import dev.millrace.storage.LogPolicy;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class TombstoneTest {
    private static final long RETENTION_MS = 10_000;
    private static final LogPolicy POLICY = compacting(0, 0, NEVER, RETENTION_MS);

    private final CleanedStore node = new CleanedStore(1, TINY);

    @BeforeEach
    void deleteAKey() {
        node.log(USERS).setPolicy(POLICY);
        node.commit(USERS, "gone=1", "kept=1");
        node.commit(USERS, "gone");
        node.runUntil(() -> node.passes("done") == 1);
    }

    @Test
    @Tag("A29")
    void itsTimeRunsOnlyOnceEveryReplicaHasCleanedPastIt() {
        node.log(USERS).setRemovalBound(2);
        node.sim.runFor(5 * RETENTION_MS);
        assertTombstoneStays();

        node.log(USERS).setRemovalBound(3);
        assertTombstoneGoesIn(RETENTION_MS);
        assertThat(node.meter("removed", "kind", "tombstone")).isEqualTo(1);
    }

    @Test
    @Tag("A29")
    void staysPastItsDeadlineWhileTheBoundHasFallenBelowIt() {
        awaitDeadline();
        node.log(USERS).setRemovalBound(0);
        long passes = node.passes("done");

        node.sim.runFor(5 * RETENTION_MS);
        assertTombstoneStays();
        assertThat(node.passes("done")).isEqualTo(passes);
    }

    @Test
    @Tag("A30")
    void mergesAndRestartsNeitherHastenNorDelayIt() {
        long deadlineMs = awaitDeadline();
        for (int i = 0; i < 3; i++) {
            node.commit(USERS, "kept=" + i);
            node.awaitClean(USERS);
            node.sim.runFor(1_000);
            node.cutPowerAndReopen(TINY);
            node.log(USERS).setPolicy(POLICY);
        }
        assertThat(node.segmentFiles(USERS)).hasSize(1);

        assertTombstoneGoesIn(deadlineMs - node.machine.loop().wallTimeMs());
    }

    @Test
    @Tag("A30")
    void aClockThatJumpsAheadDoesNotHastenIt() {
        awaitDeadline();
        node.machine.jumpClock(100 * RETENTION_MS);
        node.commit(USERS, "other=1");

        assertTombstoneGoesIn(RETENTION_MS);
    }

    @Test
    @Tag("A30")
    void aShorterRetentionHoldsForLaterTombstonesOnly() {
        awaitDeadline();
        node.log(USERS).setPolicy(compacting(0, 0, NEVER, 100));
        node.commit(USERS, "kept");
        node.log(USERS).setRemovalBound(4);

        node.sim.runFor(2_000);
        assertThat(node.records(USERS)).containsExactly("2:gone");
    }

    @Test
    void aRestartDoesNotMakeALogWithNoTombstonesDue() {
        node.log(USERS).setRemovalBound(3);
        assertTombstoneGoesIn(RETENTION_MS);

        node.cutPowerAndReopen(TINY);
        node.log(USERS).setPolicy(POLICY);
        node.sim.runFor(5_000);
        assertThat(node.meter("io")).isZero();
    }

    private long awaitDeadline() {
        long passes = node.passes("done");
        node.log(USERS).setRemovalBound(3);
        node.runUntil(() -> node.passes("done") > passes);
        node.sim.runFor(100);
        Batch tombstone = node.batches(USERS).get(1);
        assertThat(tombstone.hasDeleteHorizon()).isTrue();
        return tombstone.deleteHorizon();
    }

    private void assertTombstoneStays() {
        assertThat(node.records(USERS)).contains("2:gone").doesNotContain("0:gone=1");
    }

    private void assertTombstoneGoesIn(long ms) {
        node.sim.runFor(ms - 500);
        assertTombstoneStays();
        node.sim.runFor(1_000);
        assertThat(node.records(USERS)).isNotEmpty().noneMatch(record -> record.contains("gone"));
    }
}
