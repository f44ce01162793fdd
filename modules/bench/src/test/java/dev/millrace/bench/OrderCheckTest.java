package dev.millrace.bench;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class OrderCheckTest {
    private final OrderCheck check = new OrderCheck(2, 2);

    @BeforeEach
    void producersAndPartitionsInterleaveFreely() {
        read(0, 0, 0);
        read(0, 1, 0);
        read(1, 0, 0);
        read(0, 0, 1);
    }

    @Test
    void aRepeatIsCaught() {
        assertThatThrownBy(() -> read(0, 0, 1)).isInstanceOf(BenchFailure.class).hasMessageContaining("repeated");
    }

    @Test
    void aGapIsCaught() {
        assertThatThrownBy(() -> read(1, 0, 2))
                .hasMessageContainingAll("lost or reordered", "partition 1", "record 1 belongs");
    }

    private void read(int partition, int producer, long sequence) {
        byte[] value = new byte[Stamp.BYTES];
        new Stamp(producer, sequence, 0).writeTo(value);
        check.read(partition, 0, Stamp.of(value));
    }
}
