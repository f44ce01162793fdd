package dev.millrace.client.internal.consume;

import static dev.millrace.client.internal.cluster.ScriptedCluster.error;
import static dev.millrace.client.internal.consume.ScriptedLogs.batch;
import static dev.millrace.client.internal.consume.ScriptedLogs.news;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.client.CommittedOffset;
import dev.millrace.client.MillraceException;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.cluster.ScriptedCluster;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.proto.ErrorCode;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReadingsTest {
    private static final TopicPartition FIRST = new TopicPartition("orders", 0);
    private static final TopicPartition SECOND = new TopicPartition("orders", 1);

    private final ScriptedCluster cluster = new ScriptedCluster();
    private final ScriptedLogs logs = new ScriptedLogs(cluster.transport);
    private final Readings readings = new Readings(cluster.transport, cluster.view, 2_000, () -> {});
    private TopicView orders;

    @BeforeEach
    void readTwoPartitions() {
        cluster.createTopic("orders", 1, 1);
        orders = cluster.await(cluster.view.lookUp("orders", false));
        readings.read(new Reading(orders, 0, 0));
        readings.read(new Reading(orders, 1, 0));
        take(1);
    }

    /** Such as {@code 0@5}. */
    private List<String> take(int maxRecords) {
        return readings.take(maxRecords).stream()
                .map(record -> record.partition().index() + "@" + record.offset())
                .toList();
    }

    @Test
    void aPauseInsideABatchLosesNothingAndFetchesNothingTwice() {
        var stream = logs.streams().get(0);
        logs.answer(batch(0, 0, 3));
        logs.answer(batch(1, 0, 1));
        logs.answer(batch(0, 3, 1));
        assertThat(take(1)).containsExactly("0@0");

        readings.pause(FIRST);
        assertThat(take(9)).containsExactly("1@0");
        logs.answer(batch(0, 4, 1));
        readings.resume(FIRST);

        assertThat(take(9)).containsExactly("0@1", "0@2", "0@3", "0@4");
        assertThat(logs.streams()).containsExactly(stream);
    }

    @Test
    void aPausedPartitionGivesWayWhenItFillsTheInbox() {
        logs.answer(batch(0, 0, 30));
        take(2);
        readings.pause(FIRST);

        assertThat(take(9)).isEmpty();
        assertThat(logs.subscriptions()).containsExactly("node1 [1@0]");
        readings.resume(FIRST);
        take(9);

        assertThat(logs.subscriptions()).containsExactly("node1 [1@0, 0@2]");
    }

    @Test
    void aFullInboxIsKeptWhileEverythingIsPaused() {
        logs.answer(batch(0, 0, 30));
        readings.pause(FIRST);
        readings.pause(SECOND);
        assertThat(take(9)).isEmpty();

        readings.resume(FIRST);

        assertThat(take(99)).hasSize(30);
    }

    @Test
    void aSeekKeepsAPauseAndDiscardsWhatWasSetAside() {
        logs.answer(batch(0, 0, 3));
        readings.pause(FIRST);
        take(9);

        readings.read(new Reading(orders, 0, 50));
        take(9);
        assertThat(logs.subscriptions()).containsExactly("node1 [1@0]");
        readings.resume(FIRST);

        assertThat(take(9)).isEmpty();
        assertThat(logs.subscriptions()).containsExactly("node1 [1@0, 0@50]");
    }

    @Test
    void aPauseHoldsBackAFailureToo() {
        logs.answer(news(0).setError(error(ErrorCode.OFFSET_OUT_OF_RANGE)));
        logs.answer(batch(1, 0, 1));
        assertThatThrownBy(() -> take(9)).isInstanceOf(MillraceException.OffsetOutOfRange.class);

        readings.pause(FIRST);
        assertThat(take(9)).containsExactly("1@0");
        readings.resume(FIRST);

        assertThatThrownBy(() -> take(9)).isInstanceOf(MillraceException.OffsetOutOfRange.class);
    }

    @Test
    void lagIsWhatTheLeaderHasBeyondThePosition() {
        assertThat(readings.get(FIRST).lag()).isEmpty();

        logs.answer(batch(0, 0, 3).setHighWatermark(10));
        take(2);

        assertThat(readings.get(FIRST).lag()).hasValue(8);
    }

    @Test
    void aPlaceHasALeaderEpochOnlyRightAfterARecord() {
        logs.answer(batch(0, 0, 2).setNextOffset(9));

        take(2);
        assertThat(readings.get(FIRST).place()).isEqualTo(new CommittedOffset(2, ScriptedLogs.LEADER_EPOCH, ""));
        take(2);
        assertThat(readings.get(FIRST).place()).isEqualTo(CommittedOffset.at(9));
    }
}
