package dev.millrace.client.internal.consume;

import static dev.millrace.client.internal.cluster.ScriptedCluster.error;
import static dev.millrace.client.internal.consume.ScriptedLogs.batch;
import static dev.millrace.client.internal.consume.ScriptedLogs.news;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.millrace.client.MillraceException;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.internal.cluster.ScriptedCluster;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.EpochStart;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class FetcherTest {
    private static final int PREFETCH_BYTES = 2_000;

    private final ScriptedCluster cluster = new ScriptedCluster();
    private final Fetcher fetcher = new Fetcher(cluster.transport, cluster.view, PREFETCH_BYTES, () -> {});
    private final ScriptedLogs logs = new ScriptedLogs(cluster.transport);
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

        assertThat(logs.subscriptions()).containsExactly("node1 [0@5, 1@start]", "node2 [2@0]");
    }

    @Test
    void aPollMayBeginAndEndInsideABatch() {
        Reading reading = read(0, 12);
        logs.answer(batch(0, 10, 5));

        assertThat(poll(2)).containsExactly(12L, 13L);
        assertThat(reading.position()).isEqualTo(14);
        assertThat(poll(9)).containsExactly(14L);
        assertThat(poll(9)).isEmpty();
    }

    @Test
    void thePositionPassesOffsetsThatHoldNoRecord() {
        Reading reading = read(0, Reading.START);

        logs.answer(news(0).setOffset(7).setNextOffset(7));
        assertThat(poll(9)).isEmpty();
        assertThat(reading.position()).isEqualTo(7);

        logs.answer(batch(0, 9, 1).setNextOffset(20));
        assertThat(poll(9)).containsExactly(9L);
        assertThat(reading.position()).isEqualTo(20);
    }

    @Test
    void readingGoesOnFromTheSamePlaceAtANewLeaderAndAfterABrokenStream() {
        read(0, 0);
        logs.answer(batch(0, 0, 2));

        cluster.elect("orders", 0, TopicView.NO_LEADER);
        assertThat(logs.subscriptions()).isEmpty();
        cluster.elect("orders", 0, 3);
        assertThat(logs.subscriptions()).containsExactly("node3 [0@2]");
        logs.answer(batch(0, 2, 1));
        logs.streams().get(0).breakOff();
        cluster.transport.advance(100);

        assertThat(logs.subscriptions()).containsExactly("node3 [0@3]");
        assertThat(poll(9)).containsExactly(0L, 1L, 2L);
    }

    @Test
    void anIsolatedLeaderThatStillSendsHeartbeatsIsLeftBehind() {
        read(0, 0);
        cluster.cutOff(1);
        cluster.elect("orders", 0, 3);

        cluster.transport.advance(1_000);

        assertThat(logs.subscriptions()).containsExactly("node3 [0@0]");
    }

    @Test
    void aPartitionThatIsDroppedForAPassingCauseIsAskedForAgain() {
        read(0, 0);
        read(1, 0);
        logs.answer(news(0).setError(error(ErrorCode.LEADER_NOT_AVAILABLE)));
        logs.answer(batch(1, 0, 3));

        cluster.transport.advance(100);

        assertThat(logs.subscriptions()).containsExactly("node1 [0@0, 1@3]");
    }

    @Test
    void fetchingPausesWhileTheInboxIsFull() {
        read(0, 0);
        logs.answer(batch(0, 0, 10));
        assertThat(logs.streams().get(0).isPaused()).isFalse();
        logs.answer(batch(0, 10, 10));
        assertThat(logs.streams().get(0).isPaused()).isTrue();

        poll(15);

        assertThat(logs.streams().get(0).isPaused()).isFalse();
    }

    @Test
    void aStreamThatFindsTheInboxFullOpensAsSoonAsThereIsRoom() {
        read(0, 0);
        logs.answer(batch(0, 0, 30));
        read(2, 0);
        cluster.transport.advance(5_000);
        assertThat(logs.subscriptions()).containsExactly("node1 [0@0]");

        poll(99);

        assertThat(logs.subscriptions()).containsExactly("node1 [0@0]", "node2 [2@0]");
    }

    @Test
    void aSeekDiscardsWhatWasPrefetched() {
        Reading before = read(0, 0);
        logs.answer(batch(0, 0, 30));
        poll(1);

        before.cancel();
        read(0, 50);
        assertThat(poll(9)).isEmpty();
        assertThat(logs.subscriptions()).containsExactly("node1 [0@50]");
        logs.answer(batch(0, 50, 1));

        assertThat(poll(9)).containsExactly(50L);
    }

    @Test
    void outOfRangeFollowsTheRecordsBeforeItAndStaysUntilASeek() {
        Reading reading = read(0, 0);
        logs.answer(batch(0, 0, 1));
        logs.answer(news(0).setError(error(ErrorCode.OFFSET_OUT_OF_RANGE)));

        assertThat(poll(9)).containsExactly(0L);
        assertThatThrownBy(() -> poll(9)).isInstanceOf(MillraceException.OffsetOutOfRange.class);
        assertThatThrownBy(() -> poll(9))
                .isInstanceOfSatisfying(
                        MillraceException.class, e -> assertThat(e.partition()).contains(reading.partition()));
        assertThat(logs.subscriptions()).isEmpty();

        reading.cancel();
        assertThat(poll(9)).isEmpty();
    }

    @Test
    @Tag("A4")
    void aNewLeaderIsShownTheHistoryAndADivergenceFollowsWhatWasRead() {
        var step = EpochStart.newBuilder().setLeaderEpoch(3).build();
        read(0, 0);
        logs.answer(batch(0, 0, 1).addHistory(step));
        logs.answer(batch(0, 1, 1));

        cluster.elect("orders", 0, 2);
        assertThat(logs.streams().get(0).requests.element().getSources(0).getHistoryList())
                .containsExactly(step);
        logs.answer(news(0).setError(ApiErrors.toError(ErrorCode.LOG_DIVERGED.because("cut"), false).toBuilder()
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
        var unanswered = logs.streams().get(0);

        cluster.transport.advance(3_000);
        assertThat(logs.streams()).hasSize(1).doesNotContain(unanswered);
        logs.answer(news(0));
        cluster.transport.advance(60_000);

        assertThat(cluster.transport.reconnected).containsExactly(ScriptedCluster.address(1));
    }

    @Test
    void anUnreadableLogIsToldOfAndWaitedOut() {
        List<String> told = new ArrayList<>();
        cluster.view.obstacles().tell(told::add);
        read(0, 0);

        logs.answer(news(0).setError(ApiErrors.toError(ErrorCode.STORAGE_ERROR.because("under repair"), false)));
        cluster.transport.advance(100);
        logs.answer(batch(0, 0, 1));

        assertThat(poll(9)).containsExactly(0L);
        assertThat(told).containsExactly("Waiting to read orders-0: under repair");
    }

    @Test
    void aDamagedBatchIsNeitherHandedOutNorSkipped() {
        Reading reading = read(0, 0);
        byte[] damaged = batch(0, 1, 1).getBatches().toByteArray();
        damaged[damaged.length - 9] ^= 1;
        logs.answer(batch(0, 0, 1)
                .setBatches(batch(0, 0, 1).getBatches().concat(ByteString.copyFrom(damaged)))
                .setNextOffset(2));
        logs.answer(batch(0, 2, 1));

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
        assertThat(logs.subscriptions()).isEmpty();
    }
}
