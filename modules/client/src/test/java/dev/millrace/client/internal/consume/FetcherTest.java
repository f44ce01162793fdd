package dev.millrace.client.internal.consume;

import static dev.millrace.client.internal.cluster.ScriptedCluster.error;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.millrace.client.MillraceException;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.internal.cluster.ScriptedCluster;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.client.internal.transport.ScriptedTransport.Exchange;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.EpochStart;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.PartitionRecords;
import dev.millrace.proto.v1.SubscribeRequest;
import dev.millrace.proto.v1.SubscribeResponse;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class FetcherTest {
    private static final int PREFETCH_BYTES = 2_000;

    private final ScriptedCluster cluster = new ScriptedCluster();
    private final Fetcher fetcher = new Fetcher(cluster.transport, cluster.view, PREFETCH_BYTES, () -> {});
    private TopicView orders;

    @BeforeEach
    void createTopic() {
        cluster.createTopic("orders", 1, 1, 2);
        orders = cluster.await(cluster.view.lookUp("orders", false));
    }

    private Reading read(int partition, long offset) {
        var reading = new Reading(orders, partition, offset);
        fetcher.start(reading);
        return reading;
    }

    private List<Exchange<SubscribeRequest, SubscribeResponse>> streams() {
        cluster.transport.advance(0);
        return cluster.transport.openCalls(LogServiceGrpc.getSubscribeMethod());
    }

    /** Such as {@code node1 [0@5, 1@start]}. */
    private List<String> subscriptions() {
        return streams().stream()
                .map(stream -> stream.node.host() + " "
                        + stream.requests.element().getSourcesList().stream()
                                .map(source -> source.getPartition() + "@"
                                        + (source.hasOffset() ? source.getOffset() : "start"))
                                .toList())
                .toList();
    }

    private static PartitionRecords.Builder news(int partition) {
        return PartitionRecords.newBuilder().setTopic("orders").setPartition(partition);
    }

    private static PartitionRecords.Builder batch(int partition, long baseOffset, int records) {
        var builder = new BatchBuilder();
        IntStream.range(0, records).forEach(i -> builder.append(0, null, new byte[100]));
        Batch batch = builder.build(Codec.NONE);
        batch.place(baseOffset, 0);
        return news(partition)
                .setBatches(ByteString.copyFrom(batch.bytes()))
                .setOffset(baseOffset)
                .setNextOffset(batch.endOffset());
    }

    private void answer(PartitionRecords.Builder news) {
        streams()
                .get(0)
                .answer(SubscribeResponse.newBuilder().addPartitions(news).build());
        cluster.transport.advance(0);
    }

    private List<Long> poll(int maxRecords) {
        return fetcher.inbox().take(maxRecords).stream()
                .map(StoredRecord::offset)
                .toList();
    }

    @Test
    void eachLeaderGetsOneStream() {
        read(0, 5);
        read(1, Reading.START);
        read(2, 0);

        assertThat(subscriptions()).containsExactly("node1 [0@5, 1@start]", "node2 [2@0]");
    }

    @Test
    void aPollMayBeginAndEndInsideABatch() {
        Reading reading = read(0, 12);
        answer(batch(0, 10, 5));

        assertThat(poll(2)).containsExactly(12L, 13L);
        assertThat(reading.position()).isEqualTo(14);
        assertThat(poll(9)).containsExactly(14L);
        assertThat(poll(9)).isEmpty();
    }

    @Test
    void thePositionPassesOffsetsThatHoldNoRecord() {
        Reading reading = read(0, Reading.START);

        answer(news(0).setOffset(7).setNextOffset(7));
        assertThat(poll(9)).isEmpty();
        assertThat(reading.position()).isEqualTo(7);

        answer(batch(0, 9, 1).setNextOffset(20));
        assertThat(poll(9)).containsExactly(9L);
        assertThat(reading.position()).isEqualTo(20);
    }

    @Test
    void readingGoesOnFromTheSamePlaceAtANewLeaderAndAfterABrokenStream() {
        read(0, 0);
        answer(batch(0, 0, 2));

        cluster.elect("orders", 0, TopicView.NO_LEADER);
        assertThat(subscriptions()).isEmpty();
        cluster.elect("orders", 0, 3);
        assertThat(subscriptions()).containsExactly("node3 [0@2]");
        answer(batch(0, 2, 1));
        streams().get(0).breakOff();
        cluster.transport.advance(100);

        assertThat(subscriptions()).containsExactly("node3 [0@3]");
        assertThat(poll(9)).containsExactly(0L, 1L, 2L);
    }

    @Test
    void anIsolatedLeaderThatStillSendsHeartbeatsIsLeftBehind() {
        read(0, 0);
        cluster.cutOff(1);
        cluster.elect("orders", 0, 3);

        cluster.transport.advance(1_000);

        assertThat(subscriptions()).containsExactly("node3 [0@0]");
    }

    @Test
    void aPartitionThatIsDroppedForAPassingCauseIsAskedForAgain() {
        read(0, 0);
        read(1, 0);
        answer(news(0).setError(error(ErrorCode.LEADER_NOT_AVAILABLE)));
        answer(batch(1, 0, 3));

        cluster.transport.advance(100);

        assertThat(subscriptions()).containsExactly("node1 [0@0, 1@3]");
    }

    @Test
    void fetchingPausesWhileTheInboxIsFull() {
        read(0, 0);
        answer(batch(0, 0, 10));
        assertThat(streams().get(0).isPaused()).isFalse();
        answer(batch(0, 10, 10));
        assertThat(streams().get(0).isPaused()).isTrue();

        poll(15);

        assertThat(streams().get(0).isPaused()).isFalse();
    }

    @Test
    void aStreamThatFindsTheInboxFullOpensAsSoonAsThereIsRoom() {
        read(0, 0);
        answer(batch(0, 0, 30));
        read(2, 0);
        cluster.transport.advance(5_000);
        assertThat(subscriptions()).containsExactly("node1 [0@0]");

        poll(99);

        assertThat(subscriptions()).containsExactly("node1 [0@0]", "node2 [2@0]");
    }

    @Test
    void aSeekDiscardsWhatWasPrefetched() {
        Reading before = read(0, 0);
        answer(batch(0, 0, 30));
        poll(1);

        before.cancel();
        read(0, 50);
        assertThat(poll(9)).isEmpty();
        assertThat(subscriptions()).containsExactly("node1 [0@50]");
        answer(batch(0, 50, 1));

        assertThat(poll(9)).containsExactly(50L);
    }

    @Test
    void outOfRangeFollowsTheRecordsBeforeItAndStaysUntilASeek() {
        Reading reading = read(0, 0);
        answer(batch(0, 0, 1));
        answer(news(0).setError(error(ErrorCode.OFFSET_OUT_OF_RANGE)));

        assertThat(poll(9)).containsExactly(0L);
        assertThatThrownBy(() -> poll(9)).isInstanceOf(MillraceException.OffsetOutOfRange.class);
        assertThatThrownBy(() -> poll(9))
                .isInstanceOfSatisfying(
                        MillraceException.class, e -> assertThat(e.partition()).contains(reading.partition()));
        assertThat(subscriptions()).isEmpty();

        reading.cancel();
        assertThat(poll(9)).isEmpty();
    }

    @Test
    @Tag("A4")
    void aNewLeaderIsShownTheHistoryAndADivergenceFollowsWhatWasRead() {
        var step = EpochStart.newBuilder().setLeaderEpoch(3).build();
        read(0, 0);
        answer(batch(0, 0, 1).addHistory(step));
        answer(batch(0, 1, 1));

        cluster.elect("orders", 0, 2);
        assertThat(streams().get(0).requests.element().getSources(0).getHistoryList())
                .containsExactly(step);
        answer(news(0).setError(ApiErrors.toError(ErrorCode.LOG_DIVERGED.because("cut"), false).toBuilder()
                .setDivergenceOffset(1)));

        assertThat(poll(9)).containsExactly(0L, 1L);
        assertThatThrownBy(() -> poll(9))
                .isInstanceOfSatisfying(
                        MillraceException.LogDiverged.class,
                        e -> assertThat(e.offset()).isOne());
    }

    @Test
    void aStreamThatIsNeverAnsweredIsOpenedAgainOnANewConnection() {
        read(0, 0);
        var unanswered = streams().get(0);

        cluster.transport.advance(3_000);
        assertThat(streams()).hasSize(1).doesNotContain(unanswered);
        answer(news(0));
        cluster.transport.advance(60_000);

        assertThat(cluster.transport.reconnected).containsExactly(ScriptedCluster.address(1));
    }

    @Test
    void anUnreadableLogIsToldOfAndWaitedOut() {
        List<String> told = new ArrayList<>();
        cluster.view.obstacles().tell(told::add);
        read(0, 0);

        answer(news(0).setError(ApiErrors.toError(ErrorCode.STORAGE_ERROR.because("under repair"), false)));
        cluster.transport.advance(100);
        answer(batch(0, 0, 1));

        assertThat(poll(9)).containsExactly(0L);
        assertThat(told).containsExactly("Waiting to read orders-0: under repair");
    }

    @Test
    void aDamagedBatchIsNeitherHandedOutNorSkipped() {
        Reading reading = read(0, 0);
        byte[] damaged = batch(0, 1, 1).getBatches().toByteArray();
        damaged[damaged.length - 9] ^= 1;
        answer(batch(0, 0, 1)
                .setBatches(batch(0, 0, 1).getBatches().concat(ByteString.copyFrom(damaged)))
                .setNextOffset(2));
        answer(batch(0, 2, 1));

        assertThat(poll(9)).containsExactly(0L);
        assertThatThrownBy(() -> poll(9))
                .hasMessageContaining("orders-0: at offset 1")
                .hasMessageContaining("checksum");
        assertThat(reading.position()).isEqualTo(1);
    }

    @Test
    void aTopicThatIsMadeAgainIsNotReadAsIfItWereTheOldOne() {
        read(0, 5);

        cluster.createTopic("orders", 1);

        assertThatThrownBy(() -> poll(9))
                .isInstanceOf(MillraceException.UnknownTopic.class)
                .hasMessageContaining("was deleted");
        assertThat(subscriptions()).isEmpty();
    }
}
