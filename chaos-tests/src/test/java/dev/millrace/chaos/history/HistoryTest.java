package dev.millrace.chaos.history;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.chaos.history.Anomaly.Kind;
import dev.millrace.chaos.history.Operation.Read;
import dev.millrace.chaos.history.Operation.Write;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The checker finds what it is there to find, and nothing else. */
class HistoryTest {
    private final List<Anomaly> anomalies = new ArrayList<>();
    private final History history = new History(() -> 0, anomalies::add);
    private final Partition orders = history.partition("orders-0");
    private final Sender producer = orders.orderedSender("producer");
    private final Cursor consumer = orders.cursor("consumer");
    private final int first = producer.send();
    private final int second = producer.send();

    private Cursor readLog(int... values) {
        Cursor cursor = orders.cursor("auditor");
        for (int offset = 0; offset < values.length; offset++) {
            cursor.read(offset, values[offset]);
        }
        return cursor;
    }

    private void assertFound(Kind... kinds) {
        history.finish();
        assertThat(anomalies).extracting(Anomaly::kind).containsExactly(kinds);
    }

    @Test
    void aLongCleanHistoryPasses() {
        history.failed(first);
        history.unknown(second);
        for (int offset = 0; offset < 5_000; offset++) {
            int value = producer.send();
            history.succeeded(value, offset);
            consumer.read(offset, value);
        }
        consumer.reachedEnd();
        assertFound();
        assertThat(history.count(Outcome.SUCCEEDED)).isEqualTo(5_000);
        assertThat(history.count(Outcome.PENDING)).isZero();
    }

    @Test
    void aWriteThatWasGivenUpMayLandLate() {
        history.unknown(first);
        history.succeeded(second, 0);
        readLog(second, first);
        assertFound();
    }

    @Test
    void emptyGapsSeeksAndUnorderedSendersAreAllowed() {
        Sender loose = orders.unorderedSender("loose");
        int early = loose.send();
        consumer.read(0, loose.send());
        consumer.read(1L << 40, early);
        consumer.seek(1);
        consumer.read(1L << 40, early);
        assertFound();
    }

    @Test
    void findsTwoValuesAtAnOffsetOnceWithItsProof() {
        history.succeeded(first, 0);
        consumer.read(0, first);
        readLog(second);
        readLog(second);
        assertFound(Kind.CONFLICT);
        assertThat(anomalies.get(0).evidence())
                .containsExactly(
                        new Write("producer", "orders-0", first, 0, Outcome.SUCCEEDED, 0, 0),
                        new Read("consumer", "orders-0", 0, first, 0),
                        new Read("auditor", "orders-0", 0, second, 0));
    }

    @Test
    void findsAValueAtTwoOffsets() {
        readLog(first, first);
        assertFound(Kind.DUPLICATE);
    }

    @Test
    void findsARetryAcknowledgedElsewhere() {
        history.succeeded(first, 0);
        history.succeeded(first, 1);
        readLog(first);
        assertFound(Kind.DUPLICATE);
    }

    @Test
    void findsALostWrite() {
        history.succeeded(first, 0);
        readLog(second);
        assertFound(Kind.CONFLICT, Kind.LOST);
    }

    @Test
    void findsAnUnseenWrite() {
        history.succeeded(second, 1);
        readLog(first);
        assertFound(Kind.UNSEEN);
    }

    @Test
    void findsAReadThatWasTakenBack() {
        readLog(first, second);
        readLog(first).reachedEnd();
        assertFound(Kind.VANISHED);
    }

    @Test
    void findsARefusedWriteWhicheverIsHeardFirst() {
        history.failed(first);
        readLog(first, second);
        history.failed(second);
        assertFound(Kind.FAILED_WRITE_READ, Kind.FAILED_WRITE_READ);
    }

    @Test
    void findsReordering() {
        readLog(second, first);
        assertFound(Kind.REORDERED);
    }

    @Test
    void findsASkipEvenIfTheRecordShowsOnlyLater() {
        consumer.read(1, second);
        assertThat(anomalies).isEmpty();
        readLog(first, second);
        assertFound(Kind.SKIPPED);
    }

    @Test
    void findsAConsumerGoingBack() {
        readLog(first, second).read(0, first);
        assertFound(Kind.WENT_BACK);
    }

    @Test
    void findsDamage() {
        consumer.readDamaged(0, "byte 9 differs");
        assertFound(Kind.DAMAGED);
    }

    @Test
    void findsRecordsFromElsewhereAndFromNowhere() {
        readLog(history.partition("orders-1").orderedSender("producer").send(), 99);
        assertFound(Kind.FOREIGN, Kind.FOREIGN);
    }

    @Test
    void asksNothingOfAForgottenPartition() {
        history.succeeded(first, 0);
        orders.forget();
        assertFound();
    }
}
