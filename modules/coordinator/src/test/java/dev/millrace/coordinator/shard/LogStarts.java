package dev.millrace.coordinator.shard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Acks;
import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.Logs;
import dev.millrace.broker.Subscription;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.storage.EpochEnd;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** Partitions that can only be asked where they start: at 0, unless the test says otherwise. */
final class LogStarts implements Logs {
    final Map<PartitionId, Result<Long>> starts = new HashMap<>();
    boolean silent;

    @Override
    public void findOffset(
            PartitionId partition, int leaderEpoch, long timeMs, Consumer<Result<FoundOffset>> callback) {
        assertThat(timeMs).isEqualTo(EARLIEST);
        if (silent) {
            return;
        }
        callback.accept(starts.getOrDefault(partition, Result.ok(0L)).map(start -> new FoundOffset(start, -1, 3)));
    }

    @Override
    public void append(
            PartitionId partition, ByteBuffer batch, Acks acks, long timeoutMs, Consumer<AppendOutcome> callback) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void findEpochEnd(PartitionId partition, int leaderEpoch, int wanted, Consumer<Result<EpochEnd>> callback) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void deleteBefore(
            PartitionId partition, int leaderEpoch, long offset, long timeoutMs, Consumer<Result<Long>> callback) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Subscription subscribe() {
        throw new UnsupportedOperationException();
    }
}
