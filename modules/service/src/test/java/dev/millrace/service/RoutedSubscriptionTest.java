package dev.millrace.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.Fetched;
import dev.millrace.broker.Logs;
import dev.millrace.broker.Subscription;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.records.Batch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("FutureReturnValueIgnored") // These futures only hold answers, and never fail.
class RoutedSubscriptionTest {
    private static final int MIB = 1 << 20;

    private final RoutingCluster cluster = new RoutingCluster(2);
    private final Subscription subscription = cluster.entry().subscribe();

    /** What a poll said of a partition, with its batches reduced to their values. */
    private record News(int partition, ErrorCode error, List<Integer> values, long nextOffset) {
        static News of(int partition, long nextOffset, Integer... values) {
            return new News(partition, null, List.of(values), nextOffset);
        }

        static News failed(int partition, ErrorCode error) {
            return new News(partition, error, List.of(), -1);
        }
    }

    @AfterEach
    void closingLeavesNothingOnAnyNode() {
        cluster.onEntry(subscription::close);
        cluster.assertNothingIsLeft();
    }

    @Test
    void aPollThatDoesNotWaitListsNewPartitionsWhereverTheyAreLed() {
        IntStream.range(0, 3).forEach(partition -> seek(partition, 0));
        assertThat(cluster.await(poll(0))).containsExactlyInAnyOrder(News.of(0, 0), News.of(1, 0), News.of(2, 0));
        assertThat(cluster.await(poll(0))).isEmpty();
    }

    @Test
    void aWaitingPollIsWokenByARemoteAppend() {
        seek(0, 0);
        seek(1, 0);
        cluster.await(poll(0));
        var news = poll(100_000);
        cluster.sim.runFor(100);
        cluster.append(1, 7);
        assertThat(cluster.await(news)).containsExactly(News.of(1, 1, 7));
    }

    @Test
    void pollsNeverMoveThePlace() {
        cluster.await(cluster.append(1, 7));
        seek(1, 0);
        assertThat(cluster.await(poll(0))).containsExactly(News.of(1, 1, 7));
        assertThat(cluster.await(poll(0))).containsExactly(News.of(1, 1, 7));
    }

    @Test
    void anAnswerThatCrossesASeekIsNotDelivered() {
        cluster.append(1, 7);
        cluster.await(cluster.append(1, 8));
        seek(1, 0);
        var news = poll(1000);
        seek(1, 1);
        assertThat(cluster.await(news)).containsExactly(News.of(1, 2, 8));
    }

    @Test
    void anotherPollEndsTheWaitingOneAndKeepsItsOwnTime() {
        seek(1, 0);
        cluster.await(poll(0));
        var first = poll(100_000);
        cluster.sim.runFor(100);
        var second = poll(10);
        assertThat(first).isCompletedWithValue(List.of());
        cluster.sim.runFor(RoutedSubscription.GRACE_MS / 2);
        assertThat(second).isCompletedWithValue(List.of());
    }

    @Test
    void aPollKeepsToItsLimitButGivesTheFirstBatch() {
        cluster.append(1, 7);
        cluster.await(cluster.append(1, 8));
        seek(1, 0);
        assertThat(cluster.await(poll(cluster, subscription, 1, 0))).containsExactly(News.of(1, 1, 7));
    }

    @Test
    void aBusyLocalPartitionDoesNotStarveARemoteOne() {
        cluster.append(0, 7);
        cluster.await(cluster.append(1, 8));
        seek(0, 0);
        seek(1, 0);
        List<News> all = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            all.addAll(cluster.await(poll(cluster, subscription, 1, 0)));
            cluster.sim.runFor(50);
        }
        assertThat(all).contains(News.of(0, 1, 7), News.of(1, 1, 8));
    }

    @Test
    void aWaitingPollFollowsTheLeaderAwayAndHome() {
        seek(1, 0);
        for (int leader : List.of(3, 1)) {
            cluster.await(poll(0));
            var news = poll(100_000);
            cluster.elect(1, leader);
            cluster.tell(1, 2, 3);
            cluster.append(1, leader);
            long end = cluster.await(news).get(0).nextOffset;
            assertThat(news.join()).containsExactly(News.of(1, end, leader));
            seek(1, end);
        }
    }

    @Test
    void aGivenLeaderEpochIsFencedByAChangeOfLeader() {
        cluster.onEntry(() -> subscription.seek(RoutingCluster.partition(1), 0, 0, MIB));
        cluster.await(poll(0));
        var news = poll(100_000);
        cluster.elect(1, 3);
        cluster.tell(1, 2, 3);
        assertThat(cluster.await(news)).containsExactly(News.failed(1, ErrorCode.FENCED_LEADER_EPOCH));
    }

    @Test
    void failuresThatWaitingCannotCureAreListedInEachPoll() {
        seek(1, 5);
        assertThat(cluster.await(poll(1000))).containsExactly(News.failed(1, ErrorCode.OFFSET_OUT_OF_RANGE));
        cluster.deleteTopic();
        cluster.tell(1, 2, 3);
        assertThat(cluster.await(poll(1000))).containsExactly(News.failed(1, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION));
        assertThat(poll(1000)).isCompletedWithValue(List.of(News.failed(1, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)));
    }

    @Test
    void aLeaderDropsTheSubscriptionsOfANodeThatDies() {
        var other = new RoutingCluster(3);
        Subscription doomed = other.entry().subscribe();
        other.onEntry(() -> doomed.seek(RoutingCluster.partition(1), Logs.ANY_LEADER_EPOCH, 0, MIB));
        poll(other, doomed, MIB, 100_000);
        other.sim.runUntil(() -> other.local(2).readers.size() == 1, 1000);
        other.machine(1).kill();
        other.assertNothingIsLeft();
    }

    @Test
    void aReaderThatStopsPollingStopsTheLeaders() {
        seek(0, 0);
        seek(1, 0);
        cluster.await(poll(0));
        poll(100_000);
        cluster.append(0, 0);
        for (int value = 0; value < 20; value++) {
            cluster.await(cluster.append(1, value));
        }
        assertThat(cluster.local(2).lent).hasSizeLessThanOrEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})
    void throughElectionsAndBrokenLinksNothingIsLostRepeatedOrReordered(long seed) {
        var stormy = new RoutingCluster(seed);
        var random = stormy.sim.random();
        Subscription reader = stormy.entry().subscribe();
        List<List<Integer>> read = List.of(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        for (int index = 0; index < 3; index++) {
            PartitionId partition = RoutingCluster.partition(index);
            stormy.onEntry(() -> reader.seek(partition, Logs.ANY_LEADER_EPOCH, 0, MIB));
        }
        stormy.onEntry(() -> readOn(stormy, reader, read));
        List<CompletableFuture<AppendOutcome>> outcomes = new ArrayList<>();
        for (int value = 0; value < 600; value++) {
            outcomes.add(stormy.append(value % 3, value));
            switch (random.nextInt(40)) {
                case 0 -> stormy.elect(random.nextInt(3), 1 + random.nextInt(3));
                case 1, 2, 3, 4 -> stormy.tell(1 + random.nextInt(3));
                case 5 -> stormy.sim.resetConnections(stormy.machine(1), stormy.machine(2 + random.nextInt(2)));
                default -> stormy.sim.runFor(random.nextInt(2));
            }
        }
        for (int index = 0; index < 3; index++) {
            stormy.elect(index, 1 + random.nextInt(3)); // Ends any split: the shared logs have no fencing of their own.
        }
        stormy.tell(1, 2, 3);
        stormy.sim.runFor(3000);
        for (int value = 0; value < outcomes.size(); value++) {
            AppendOutcome outcome = outcomes.get(value).getNow(null);
            assertThat(outcome).isNotNull();
            if (outcome instanceof AppendOutcome.Done done) {
                assertThat(stormy.stored(value % 3).get((int) done.baseOffset()))
                        .isEqualTo(value);
            } else if (outcome instanceof AppendOutcome.Refused) {
                assertThat(stormy.stored(value % 3)).doesNotContain(value);
                assertThat(outcomes.get(value + 3).join())
                        .as("only a later append that may have been written stops a retry")
                        .isNotInstanceOf(AppendOutcome.Done.class);
            }
        }
        for (int index = 0; index < 3; index++) {
            assertThat(read.get(index))
                    .isEqualTo(stormy.stored(index))
                    .isSorted()
                    .doesNotHaveDuplicates()
                    .hasSizeGreaterThan(100);
        }
    }

    private static void readOn(RoutingCluster cluster, Subscription reader, List<List<Integer>> read) {
        reader.poll(1, 200, 500, all -> {
            for (Fetched fetched : all) {
                News news = digest(fetched);
                assertThat(news.error).isNull();
                read.get(news.partition).addAll(news.values);
                reader.seek(fetched.partition(), Logs.ANY_LEADER_EPOCH, news.nextOffset, MIB);
            }
            cluster.machine(1).loop().execute(() -> readOn(cluster, reader, read));
        });
    }

    private void seek(int partition, long offset) {
        cluster.onEntry(
                () -> subscription.seek(RoutingCluster.partition(partition), Logs.ANY_LEADER_EPOCH, offset, MIB));
    }

    private CompletableFuture<List<News>> poll(long waitMs) {
        return poll(cluster, subscription, MIB, waitMs);
    }

    private static CompletableFuture<List<News>> poll(
            RoutingCluster cluster, Subscription subscription, int maxBytes, long waitMs) {
        var news = new CompletableFuture<List<News>>();
        cluster.onEntry(() -> subscription.poll(
                1,
                maxBytes,
                waitMs,
                all -> news.complete(
                        all.stream().map(RoutedSubscriptionTest::digest).toList())));
        return news;
    }

    private static News digest(Fetched fetched) {
        List<Integer> values = new ArrayList<>();
        for (ByteBuffer bytes = fetched.batches().nioBuffer(); bytes.hasRemaining(); ) {
            values.add(RoutingCluster.valueOf(bytes));
            bytes.position(bytes.position() + Batch.sizeAt(bytes, bytes.position()));
        }
        fetched.batches().release();
        ErrorCode error = fetched.failure() == null ? null : fetched.failure().code();
        return new News(fetched.partition().index(), error, values, fetched.nextOffset());
    }
}
