package dev.millrace.client.internal.produce;

import static dev.millrace.client.internal.produce.ScriptedProducer.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.cluster.ScriptedCluster;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.proto.ErrorCode;
import dev.millrace.records.Batch;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@SuppressWarnings("FutureReturnValueIgnored") // These tests look at what is sent.
class RetryTest {
    private static final long TIMEOUT_MS = 20_000;

    private final ScriptedCluster cluster = new ScriptedCluster();
    private final ScriptedProducer producer = new ScriptedProducer(cluster, ScriptedProducer.ONE_RECORD, TIMEOUT_MS);

    @BeforeEach
    void createTopic() {
        cluster.createTopic("orders", 1);
    }

    private void establish() {
        producer.send(0, "first");
        expect("node1 e0 s0 [first]").get(0).succeed(0);
    }

    private List<Sending> expect(String... sendings) {
        List<Sending> arrived = Sending.arrivedAt(cluster);
        assertThat(arrived).map(Sending::toString).containsExactly(sendings);
        return arrived;
    }

    private List<Sending> expectSoon(String... sendings) {
        cluster.transport.advance(100);
        return expect(sendings);
    }

    @Test
    void theFirstBatchCannotBeOvertaken() {
        Stream.of("a", "b", "c").forEach(value -> producer.send(0, value));

        expect("node1 e0 s0 [a]").get(0).refuse(ErrorCode.NOT_LEADER);
        expectSoon("node1 e0 s0 [a]").get(0).succeed(0);

        expect("node1 e0 s1 [b]", "node1 e0 s2 [c]");
    }

    @Test
    void noBatchIsSentMoreThanFourAheadOfTheOldestWithoutAnAnswer() {
        establish();
        IntStream.range(0, 9).forEach(i -> producer.send(0, "r" + i));
        List<Sending> window = Sending.arrivedAt(cluster);
        assertThat(window).hasSize(5);

        window.get(1).succeed(2);
        expectSoon();
        window.get(0).succeed(1);

        expect("node1 e0 s6 [r5]", "node1 e0 s7 [r6]");
    }

    @Test
    void aRefusalAndTheGapBehindItAreSentAgainInOrder() {
        establish();
        producer.send(0, "a");
        producer.send(0, "b");
        List<Sending> sent = expect("node1 e0 s1 [a]", "node1 e0 s2 [b]");

        sent.get(0).refuse(ErrorCode.NOT_ENOUGH_REPLICAS);
        expectSoon();
        sent.get(1).refuse(ErrorCode.OUT_OF_ORDER_SEQUENCE);

        expectSoon("node1 e0 s1 [a]", "node1 e0 s2 [b]");
    }

    @Test
    void aBatchThatBreaksATopicsRuleFailsAlone() {
        establish();
        var bad = producer.send(0, "bad");
        var good = producer.send(0, "good");
        List<Sending> sent = expect("node1 e0 s1 [bad]", "node1 e0 s2 [good]");

        sent.get(0).refuse(ErrorCode.INVALID_TIMESTAMP);
        sent.get(1).refuse(ErrorCode.OUT_OF_ORDER_SEQUENCE);
        expectSoon("node1 e1 s0 [good]").get(0).succeed(1);

        assertThat(ScriptedProducer.failureOf(bad).code()).isEqualTo(ErrorCode.INVALID_TIMESTAMP);
        assertThat(cluster.await(good).offset()).isEqualTo(1);
    }

    @Test
    void aBrokenStreamIsOpenedAgain() {
        establish();
        producer.send(0, "a");

        expect("node1 e0 s1 [a]").get(0).stream().breakOff();

        expectSoon("node1 e0 s1 [a]");
    }

    @Test
    void aFrozenLeaderThatIsAlsoWatchedIsLeftBehind() {
        establish();
        producer.send(0, "a");
        Sending stuck = expect("node1 e0 s1 [a]").get(0);

        cluster.freeze(1);
        cluster.elect("orders", 0, 2);
        cluster.transport.advance(1_300);

        expect("node2 e0 s1 [a]");
        assertThat(stuck.stream().isOpen()).isFalse();
    }

    @Test
    void anIsolatedLeaderThatStillSendsHeartbeatsIsLeftBehind() {
        establish();
        producer.send(0, "a");
        expect("node1 e0 s1 [a]");

        cluster.cutOff(1);
        cluster.elect("orders", 0, 2);
        cluster.transport.advance(1_100);

        expect("node2 e0 s1 [a]");
    }

    @Test
    void anIsolatedLeaderIsLeftBehindThoughEveryBatchExpiresQuickly() {
        var hasty = new ScriptedProducer(cluster, ScriptedProducer.ONE_RECORD, 500);
        hasty.send(0, "a");
        expect("node1 e0 s0 [a]");

        cluster.cutOff(1);
        cluster.elect("orders", 0, 2);
        cluster.transport.advance(700);
        hasty.send(0, "b");

        assertThat(Sending.arrivedAt(cluster)).singleElement().asString().startsWith("node2");
    }

    @Test
    void aSilentConnectionToALiveLeaderIsReplaced() {
        establish();
        producer.send(0, "a");
        expect("node1 e0 s1 [a]");

        cluster.transport.advance(15_100);

        expectSoon("node1 e0 s1 [a]");
        assertThat(cluster.transport.reconnected).containsExactly(ScriptedCluster.address(1));
    }

    @Test
    void batchesBehindOneThatFailsForGoodGoOnInANewEpoch() {
        establish();
        var bad = producer.send(0, "bad");
        producer.send(0, "good");
        List<Sending> sent = expect("node1 e0 s1 [bad]", "node1 e0 s2 [good]");

        sent.get(0).refuse(ErrorCode.BATCH_TOO_LARGE);
        sent.get(1).refuse(ErrorCode.OUT_OF_ORDER_SEQUENCE);

        expect("node1 e1 s0 [good]");
        assertThat(failureOf(bad)).isInstanceOf(MillraceException.TooLarge.class);
        assertThat(failureOf(bad).isOutcomeUnknown()).isFalse();
    }

    @Test
    void aLeaderThatHasForgottenTheProducerGetsANewEpoch() {
        establish();
        producer.send(0, "a");

        expect("node1 e0 s1 [a]").get(0).refuse(ErrorCode.OUT_OF_ORDER_SEQUENCE);

        expect("node1 e1 s0 [a]");
    }

    @Test
    @Tag("A4")
    void batchesInDoubtFailAtAGapSinceADeposedLeaderCanReportOneToo() {
        establish();
        var receipts = List.of(producer.send(0, "a"), producer.send(0, "b"));
        expect("node1 e0 s1 [a]", "node1 e0 s2 [b]");

        // The view is behind: node 1 has forwarded everything to node 3, which has replaced node 2 already.
        cluster.elect("orders", 0, 2);
        expect("node2 e0 s1 [a]", "node2 e0 s2 [b]").forEach(sent -> sent.refuse(ErrorCode.OUT_OF_ORDER_SEQUENCE));
        producer.send(0, "c");

        expect("node2 e1 s0 [c]");
        assertThat(receipts).allMatch(receipt -> failureOf(receipt).isOutcomeUnknown());
    }

    @ParameterizedTest
    @EnumSource(names = {"DISK_FULL", "STORAGE_ERROR"})
    void aDiskThatRefusesIsToldOfAtOnceAndNamedWhenTimeRunsOut(ErrorCode cause) {
        List<String> told = new ArrayList<>();
        cluster.view.obstacles().tell(told::add);
        establish();
        var receipt = producer.send(0, "a");

        expect("node1 e0 s1 [a]").get(0).refuse(cause);
        cluster.transport.advance(0);
        assertThat(told).singleElement().asString().contains("orders-0", cause.name());
        for (long waitedMs = 0; waitedMs <= TIMEOUT_MS; waitedMs += 500) {
            cluster.transport.advance(500);
            Sending.arrivedAt(cluster).forEach(sent -> sent.refuse(cause));
        }

        assertThat(failureOf(receipt))
                .isInstanceOf(MillraceException.TimedOut.class)
                .hasMessageContaining(cause.name());
        assertThat(told).hasSize(1);
    }

    @Test
    void aBatchThatExpiresInSilenceLeavesTheNextANewConnection() {
        var hasty = new ScriptedProducer(cluster, ScriptedProducer.ONE_RECORD, 2_000);
        var receipt = hasty.send(0, "a");

        cluster.transport.advance(2_200);

        assertThat(failureOf(receipt)).isInstanceOf(MillraceException.TimedOut.class);
        assertThat(cluster.transport.reconnected).containsExactly(ScriptedCluster.address(1));
    }

    @Test
    void aStreamThatIsDroppedUnansweredLeavesTheNextANewConnection() {
        producer.send(0, "a");
        expect("node1 e0 s0 [a]");

        cluster.elect("orders", 0, 2);

        assertThat(cluster.transport.reconnected).containsExactly(ScriptedCluster.address(1));
    }

    @Test
    void aBatchThatMayBeWrittenNeverGetsANewSequence() {
        establish();
        var expiring = producer.send(0, "a");
        cluster.transport.advance(1_000);
        var behindIt = producer.send(0, "b");
        cluster.elect("orders", 0, TopicView.NO_LEADER);
        producer.send(0, "c");

        cluster.transport.advance(TIMEOUT_MS - 900);
        cluster.elect("orders", 0, 2);

        expect("node2 e1 s0 [c]");
        assertThat(failureOf(expiring).isOutcomeUnknown()).isTrue();
        assertThat(failureOf(behindIt).isOutcomeUnknown()).isTrue();
    }

    @Test
    void aRecordThatWasNeverSentExpiresAsCertainlyNotWritten() {
        cluster.elect("orders", 0, TopicView.NO_LEADER);
        var receipt = producer.send(0, "a");

        cluster.transport.advance(TIMEOUT_MS);

        assertThat(failureOf(receipt)).hasMessageContaining("orders-0").hasMessageContaining("has no leader");
        assertThat(failureOf(receipt).isOutcomeUnknown()).isFalse();
    }

    @Test
    void aPartitionThatRunsOutOfEpochsTakesAnotherProducerId() {
        List<Sending> sent = new ArrayList<>();
        for (int i = 0; i <= Short.MAX_VALUE + 1; i++) {
            producer.send(0, "bad");
            sent.add(Sending.arrivedAt(cluster).get(0));
            sent.get(i).refuse(ErrorCode.INVALID_BATCH);
        }

        Batch last = sent.get(Short.MAX_VALUE).batch();
        Batch fresh = sent.get(Short.MAX_VALUE + 1).batch();
        assertThat(last.producerEpoch()).isEqualTo(Short.MAX_VALUE);
        assertThat(fresh.producerEpoch()).isZero();
        assertThat(fresh.producerId()).isNotEqualTo(last.producerId());
    }

    @Test
    void recordsForADeletedTopicNeverReachItsSuccessor() {
        establish();
        var old = producer.send(0, "old");
        String oldId = expect("node1 e0 s1 [old]").get(0).append().getTopicId();

        cluster.createTopic("orders", 2);
        producer.send(0, "new");

        assertThat(failureOf(old))
                .isInstanceOf(MillraceException.UnknownTopic.class)
                .hasMessageContaining("was deleted");
        assertThat(expect("node2 e0 s0 [new]").get(0).append().getTopicId()).isNotEqualTo(oldId);
    }

    @Test
    void closingFailsWhatIsLeftAndSaysWhichMayBeWritten() {
        var sent = producer.send(0, "a");
        var unsent = producer.send(0, "b");

        producer.dispatcher.close(ErrorCode.TIMED_OUT.because("closed"));

        assertThat(failureOf(sent).isOutcomeUnknown()).isTrue();
        assertThat(failureOf(unsent).isOutcomeUnknown()).isFalse();
        assertThat(failureOf(producer.send(0, "c"))).hasMessage("closed");
        expectSoon();
    }
}
