package dev.millrace.coordinator.shard;

import static dev.millrace.coordinator.MemberRef.OUTSIDER;
import static dev.millrace.coordinator.shard.TestCoordinator.CHECK_MS;
import static dev.millrace.coordinator.shard.TestCoordinator.GROUP;
import static dev.millrace.coordinator.shard.TestCoordinator.RETENTION_MS;
import static dev.millrace.coordinator.shard.TestCoordinator.at;
import static dev.millrace.coordinator.shard.TestCoordinator.classicJoin;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.classic.ConsumerProtocol;
import dev.millrace.coordinator.stored.Baseline;
import dev.millrace.coordinator.stored.StoredOffset;
import dev.millrace.proto.PartitionId;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("A42")
class ExpiryTest {
    private static final long JUST_SHORT_MS = RETENTION_MS - CHECK_MS;
    private static final long TWO_SWEEPS_MS = 3 * CHECK_MS;

    private final TestCoordinator node = new TestCoordinator();
    private final PartitionId first = node.orders(0);

    @Test
    void anOutsidersOffsetsExpireEachFromItsCommitAndThenTheGroupIsGone() {
        node.commit(OUTSIDER, first, 5);
        node.simulation.runFor(JUST_SHORT_MS);
        node.commit(OUTSIDER, node.orders(1), 6);
        assertThat(node.offsets()).hasSize(2);

        node.simulation.runFor(TWO_SWEEPS_MS);
        assertThat(node.offsets()).containsExactly("orders-1@6");

        node.simulation.runFor(RETENTION_MS);
        assertThat(node.store).isEmpty();
    }

    @Test
    void anIdleSubscriptionKeepsItsOffsetsWhichAreCountedFromWhenTheGroupEmptied() {
        MemberRef member = node.join("a", "orders");
        node.commit(member, first, 5);
        node.failOver();
        node.simulation.runFor(2 * RETENTION_MS);
        node.leave(member);
        node.failOver();

        node.simulation.runFor(JUST_SHORT_MS);
        assertThat(node.offsets()).containsExactly("orders-0@5");

        node.simulation.runFor(TWO_SWEEPS_MS);
        assertThat(node.store).isEmpty();
    }

    @Test
    void aLiveGroupLosesTheOffsetsOfATopicSomeTimeAfterLeavingIt() {
        MemberRef member = node.join("a", "orders");
        node.commit(member, first, 5);
        node.simulation.runFor(2 * RETENTION_MS);
        node.subscribe(member, "refunds");

        node.simulation.runFor(JUST_SHORT_MS);
        assertThat(node.offsets()).containsExactly("orders-0@5");

        node.simulation.runFor(TWO_SWEEPS_MS);
        node.topics.grow("orders", 3);
        assertThat(node.offsets()).isEmpty();
        assertThat(node.describe().value().members()).hasSize(1);
    }

    @Test
    void aTopicWhoseOnlyReaderLeavesKeepsItsOffsetsForNow() {
        MemberRef reader = node.joinClassic("", "orders");
        node.commit(reader, first, 5);
        node.simulation.runFor(2 * RETENTION_MS);

        var newcomer = classicJoin("", "consumer", ConsumerProtocol.writeSubscription(List.of("refunds")));
        node.groups.join(newcomer, joined -> {});
        node.leaveClassic(reader);
        node.simulation.runFor(TWO_SWEEPS_MS);

        assertThat(node.offsets()).containsExactly("orders-0@5");
    }

    @Test
    void membersWhoseTopicsAreUnknownKeepEveryOffset() {
        MemberRef worker = node.joinClassic(classicJoin("", "connect", ByteString.copyFromUtf8("tasks")), List.of());
        node.commit(worker, first, 5);
        node.simulation.runFor(2 * RETENTION_MS);
        node.leaveClassic(worker);

        node.simulation.runFor(JUST_SHORT_MS);

        assertThat(node.offsets()).containsExactly("orders-0@5");
    }

    @Test
    void anEmptyGroupWithNoOffsetsVanishes() {
        node.leave(node.join("a", "orders"));
        assertThat(node.list()).hasSize(1);

        node.simulation.runFor(TWO_SWEEPS_MS);

        assertThat(node.store).isEmpty();
    }

    @Test
    @Tag("A13")
    void theRecordsOfADeletedTopicAreSweptFromALiveGroup() {
        node.commit(node.join("a", "orders"), first, 5);
        node.topics.delete("orders");

        node.simulation.runFor(TWO_SWEEPS_MS);

        assertThat(node.store.keySet())
                .noneMatch(key -> StoredOffset.isKey(key) || key.startsWith(Baseline.prefix(GROUP)));
    }

    @Test
    void aClockThatJumpsAheadExpiresNothing() {
        node.commit(OUTSIDER, first, 5);

        node.machine.jumpClock(100 * RETENTION_MS);
        node.simulation.runFor(TWO_SWEEPS_MS);

        assertThat(node.offsets()).containsExactly("orders-0@5");
    }

    @Test
    void coordinatorsThatStartWithAClockFarAheadExpireOffsetsOnTime() {
        node.commit(OUTSIDER, first, 5);
        node.simulation.runFor(TWO_SWEEPS_MS);

        node.failOver(() -> node.machine.jumpClock(100 * RETENTION_MS));
        node.simulation.runFor(RETENTION_MS / 3);
        node.failOver();
        node.simulation.runFor(RETENTION_MS / 3);
        assertThat(node.offsets()).containsExactly("orders-0@5");

        node.simulation.runFor(RETENTION_MS / 2);
        assertThat(node.store).isEmpty();
    }

    @Test
    void offsetsExpireThoughNoCoordinatorLastsAsLongAsTheyDo() {
        node.commit(OUTSIDER, first, 5);

        for (long ms = 0; ms < RETENTION_MS + TWO_SWEEPS_MS; ms += 2 * CHECK_MS) {
            node.failOver();
            node.simulation.runFor(2 * CHECK_MS);
        }

        assertThat(node.offsets()).isEmpty();
    }

    @Test
    void aCommitWhileTheClockIsBehindIsKeptInFull() {
        node.machine.jumpClock(-100 * RETENTION_MS);
        node.commit(OUTSIDER, first, 5);
        node.machine.jumpClock(100 * RETENTION_MS);
        node.failOver();

        node.simulation.runFor(JUST_SHORT_MS);

        assertThat(node.offsets()).containsExactly("orders-0@5");
    }

    @Test
    void aCommitAtAnyStepOfASweepIsKept() {
        atEachStepOfASweep(racing -> {
            racing.commit(OUTSIDER, racing.orders(0), 6);
            racing.simulation.runFor(TWO_SWEEPS_MS);

            racing.topics.grow("orders", 3);
            assertThat(racing.offsets()).containsExactly("orders-0@6", "orders-2@0");
            assertThat(racing.list()).hasSize(1);
        });
    }

    @Test
    void aCommitInATopicThatIsMadeAgainDuringASweepIsKept() {
        atEachStepOfASweep(racing -> {
            racing.topics.delete("orders");
            racing.topics.create("orders", 1);
            racing.commit(OUTSIDER, racing.orders(0), 6);
            racing.simulation.runFor(TWO_SWEEPS_MS);

            assertThat(racing.offsets()).containsExactly("orders-0@6");
        });
    }

    @Test
    void aMemberThatJoinsAtAnyStepOfASweepKeepsWhatItFound() {
        atEachStepOfASweep(racing -> {
            racing.join("a", "orders");
            List<String> found = racing.offsets();
            racing.simulation.runFor(TWO_SWEEPS_MS);

            racing.failOver();
            assertThat(racing.offsets()).isEqualTo(found);
            assertThat(racing.describe().value().members()).hasSize(1);
        });
    }

    @Test
    void manyOffsetsExpireAPageAtATime() {
        node.topics.create("wide", 5_000);
        node.commit(
                GROUP,
                OUTSIDER,
                IntStream.range(0, 5_000)
                        .boxed()
                        .collect(Collectors.toMap(i -> node.topics.partition("wide", i), i -> at(i))));
        node.table.mostEntriesInAWrite = 0;

        node.simulation.runFor(RETENTION_MS + TWO_SWEEPS_MS);

        assertThat(node.store).isEmpty();
        assertThat(node.table.mostEntriesInAWrite).isEqualTo(500);
        assertThat(node.meters.counter("millrace.group.offsets.expired").count())
                .isEqualTo(5_000);
    }

    /** The group's one offset has expired, and the race begins just after each read that its removal takes. */
    private static void atEachStepOfASweep(Consumer<TestCoordinator> race) {
        for (int step = 1; step <= 7; step++) {
            var racing = new TestCoordinator();
            racing.commit(OUTSIDER, racing.orders(0), 5);
            racing.failOver(() -> racing.simulation.runFor(RETENTION_MS));
            int reads = racing.table.reads + step;
            racing.simulation.runUntil(() -> racing.table.reads == reads, TWO_SWEEPS_MS);
            race.accept(racing);
        }
    }
}
