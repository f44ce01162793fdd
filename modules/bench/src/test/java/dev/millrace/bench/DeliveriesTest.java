package dev.millrace.bench;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.client.StoredRecord;
import dev.millrace.client.TopicPartition;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class DeliveriesTest {
    private final Deliveries deliveries = new Deliveries(1);

    @Test
    void aGapBetweenMembersIsToldFromOneWithinAMember() {
        poll(0, 100, 0, 1);
        poll(0, 101, 2);
        poll(1, 103, 3, 4);

        assertThat(deliveries.stayingGaps.takeInterval(true)).isEqualTo(new Percentiles(1, 1, 1, 1, 1));
        assertThat(deliveries.movingGaps.takeInterval(true)).isEqualTo(new Percentiles(1, 2, 2, 2, 2));
        assertThat(deliveries.partitionsReadBy(0)).isZero();
    }

    @Test
    void aRecordThatTheNextOwnerGetsAgainFailsTheTrial() {
        poll(0, 100, 0, 1);

        assertThatThrownBy(() -> poll(1, 101, 1)).hasMessageContaining("repeated");
    }

    private void poll(int member, long timeMs, long... offsets) {
        deliveries.onPolled(
                member, LongStream.of(offsets).mapToObj(DeliveriesTest::record).toList(), MILLISECONDS.toNanos(timeMs));
    }

    private static StoredRecord record(long offset) {
        byte[] value = new byte[Stamp.BYTES];
        new Stamp(0, offset, 0).writeTo(value);
        return new StoredRecord(new TopicPartition("t", 0), offset, 0, null, value, List.of(), 0);
    }
}
