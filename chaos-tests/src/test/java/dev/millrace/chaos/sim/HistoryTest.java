package dev.millrace.chaos.sim;

import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.AppendOutcome;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The checker finds what it is there to find. */
class HistoryTest {
    private static final PartitionId ORDERS = new PartitionId(new UUID(1, 1), 0);

    private final History history = new History();
    private final Write first = sent(0);
    private final Write second = sent(1);

    private Write sent(int sequence) {
        Write write = history.newWrite(ORDERS, 1, 10);
        write.stamp(7, sequence);
        write.attempt();
        return write;
    }

    private static Placed at(long offset, Write write) {
        return new Placed(offset, offset + 1, 0, write.id());
    }

    private void check(Write... log) {
        history.check(
                ORDERS,
                IntStream.range(0, log.length).mapToObj(i -> at(i, log[i])).toList());
    }

    @Test
    void anUnansweredWriteMayBeThereOrNot() {
        first.answered(new AppendOutcome.Done(0, 0, -1));
        assertThatNoException().isThrownBy(() -> check(first));
        assertThatNoException().isThrownBy(() -> check(first, second));
    }

    @Test
    void findsALostOrMovedWrite() {
        second.answered(new AppendOutcome.Done(1, 0, -1));
        assertThatThrownBy(() -> check(first)).hasMessageContaining("is lost or has moved");
        assertThatThrownBy(() -> check(second)).hasMessageContaining("is lost or has moved");
    }

    @Test
    void findsRepeatsReorderingAndGaps() {
        assertThatThrownBy(() -> check(first, first)).hasMessageContaining("is repeated");
        assertThatThrownBy(() -> check(second, first)).hasMessageContaining("is reordered");
        assertThatThrownBy(() -> history.check(ORDERS, List.of(at(1, first)))).hasMessageContaining("does not follow");
    }

    @Test
    void findsARefusedWrite() {
        first.answered(new AppendOutcome.Refused(ErrorCode.NOT_LEADER.because("no")));
        assertThatThrownBy(() -> check(first)).hasMessageContaining("was refused");
    }

    @Test
    void findsAReadThatWasTakenBack() {
        history.read(ORDERS, at(0, first));
        assertThatThrownBy(() -> history.read(ORDERS, at(0, second))).hasMessageContaining("two values");
        assertThatThrownBy(() -> check(second)).hasMessageContaining("has vanished");
    }
}
