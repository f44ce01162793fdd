package dev.millrace.broker;

import static dev.millrace.broker.Logs.ANY_LEADER_EPOCH;
import static dev.millrace.broker.ScriptedCluster.FIRST;
import static dev.millrace.broker.ScriptedCluster.SECOND;
import static dev.millrace.broker.ScriptedCluster.THIRD;
import static dev.millrace.broker.ScriptedCluster.batch;
import static dev.millrace.broker.ScriptedCluster.values;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SubscriptionTest {
    private static final int PLENTY = 1 << 20;

    private ScriptedCluster cluster;
    private Subscription subscription;

    @BeforeEach
    void subscribeToBothPartitions() throws IOException {
        cluster = new ScriptedCluster(Map.of("durability", "replicated"));
        subscription = cluster.node(1).logs().subscribe();
        subscription.seek(FIRST, ANY_LEADER_EPOCH, 0, PLENTY);
        subscription.seek(SECOND, ANY_LEADER_EPOCH, 0, PLENTY);
        assertThat(cluster.poll(subscription, 1, PLENTY, 0).await())
                .extracting(Fetched::partition)
                .containsExactly(FIRST, SECOND);
    }

    @Test
    void aWaitingPollWakesOnACommitAndListsOnlyWhatChanged() {
        var poll = cluster.poll(subscription, 1, PLENTY, 3_600_000);
        cluster.append(1, "x");
        assertThat(poll.await()).singleElement().satisfies(fetched -> {
            assertThat(values(fetched)).containsExactly("x");
            assertThat(fetched.nextOffset()).isEqualTo(1);
        });
        subscription.seek(FIRST, ANY_LEADER_EPOCH, 1, PLENTY);
        assertThat(cluster.poll(subscription, 1, PLENTY, 100).await()).isEmpty();
    }

    @Test
    void aPollWaitsForItsMinimum() {
        var poll = cluster.poll(subscription, 1000, PLENTY, 3_600_000);
        cluster.append(1, "little").await();
        cluster.sim.runFor(100);
        assertThat(poll.hasCome()).isFalse();
        cluster.append(1, "x".repeat(1000));
        assertThat(values(poll.await().get(0))).hasSize(2);
    }

    @Test
    void partitionsTakeTurnsAtBreakingTheLimit() {
        cluster.append(1, FIRST, batch("a".repeat(500)), Acks.ALL).await();
        cluster.append(1, SECOND, batch("b".repeat(500)), Acks.ALL).await();
        List<PartitionId> served = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            served.addAll(served(100));
        }
        assertThat(served).containsExactly(FIRST, SECOND, FIRST, SECOND);
    }

    @Test
    void aPollReadsNoFurtherPartitionsOnceABatchHasOverflowedItsLimit() {
        subscription.seek(THIRD, ANY_LEADER_EPOCH, 0, PLENTY);
        cluster.append(1, FIRST, batch("a".repeat(500)), Acks.ALL).await();
        cluster.append(1, SECOND, batch("b".repeat(500)), Acks.ALL).await();
        cluster.append(1, THIRD, batch("c"), Acks.ALL).await();
        assertThat(served(1000)).containsExactly(FIRST);
        assertThat(served(1000)).containsExactly(SECOND, THIRD);
    }

    @Test
    void aWaitingPollHearsAtOnceThatLeadershipMoved() {
        var poll = cluster.poll(subscription, 1, PLENTY, 3_600_000);
        cluster.elect(2, 1, 2, 3).tell(1);
        assertThat(poll.await()).extracting(fetched -> fetched.failure().code()).containsOnly(ErrorCode.NOT_LEADER);
    }

    @Test
    void onlyAnOffsetPastTheLogIsOutOfRange() {
        cluster.isolate(1);
        cluster.append(1, "uncommitted");
        subscription.seek(FIRST, ANY_LEADER_EPOCH, 1, PLENTY);
        subscription.seek(SECOND, ANY_LEADER_EPOCH, 1, PLENTY);
        assertThat(cluster.poll(subscription, 1, PLENTY, 100).await())
                .singleElement()
                .satisfies(fetched -> {
                    assertThat(fetched.partition()).isEqualTo(SECOND);
                    assertThat(fetched.failure().code()).isEqualTo(ErrorCode.OFFSET_OUT_OF_RANGE);
                });
    }

    private void writeUntilTheStartLeavesTheCache() {
        for (int i = 0; i < 60; i++) {
            cluster.append(1, i + "x".repeat(5000)).await();
            cluster.sim.runFor(5);
        }
        assertThat(cluster.node(1).log().isCached(0)).isFalse();
    }

    @Test
    void aPollThatWaitsForAStalledDiskEndsWhenTheLeadMoves() {
        writeUntilTheStartLeavesTheCache();
        cluster.node(1).machine.stallDisk(3_600_000);
        var poll = cluster.poll(subscription, 1, PLENTY, 0);
        cluster.elect(2, 2, 3).tell(1, 2, 3);
        cluster.sim.runFor(100);

        assertThat(poll.hasCome()).isTrue();
        assertThat(cluster.poll(subscription, 1, PLENTY, 0)
                        .await()
                        .get(0)
                        .failure()
                        .code())
                .isEqualTo(ErrorCode.NOT_LEADER);
    }

    @Test
    void aSeekDuringAReadFromDiskDropsWhatThatReads() {
        writeUntilTheStartLeavesTheCache();
        var poll = cluster.poll(subscription, 1, PLENTY, 0);
        subscription.seek(FIRST, ANY_LEADER_EPOCH, 59, PLENTY);
        assertThat(poll.await()).isEmpty();
        assertThat(values(cluster.poll(subscription, 1, PLENTY, 0).await().get(0)))
                .containsExactly(59 + "x".repeat(5000));
    }

    @Test
    void anotherPollOrACloseEndsTheOneThatWaits() {
        var first = cluster.poll(subscription, 1, PLENTY, 3_600_000);
        var second = cluster.poll(subscription, 1, PLENTY, 3_600_000);
        assertThat(first.await()).isEmpty();
        subscription.close();
        assertThat(second.await()).isEmpty();
    }

    /** The partitions that one poll brings batches of. */
    private List<PartitionId> served(int maxBytes) {
        return cluster.poll(subscription, 1, maxBytes, 0).await().stream()
                .filter(fetched -> !values(fetched).isEmpty())
                .map(Fetched::partition)
                .toList();
    }
}
