package dev.millrace.kafka;

import dev.millrace.broker.Acks;
import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.Fetched;
import dev.millrace.broker.Logs;
import dev.millrace.broker.Subscription;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.storage.EpochEnd;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Logs that record what they are asked, and answer when a test says so. */
final class ScriptedLogs implements Logs {
    record Append(PartitionId partition, ByteBuffer batch, Consumer<AppendOutcome> callback) {
        void commitAt(long offset) {
            callback.accept(new AppendOutcome.Done(offset, 0, -1));
        }
    }

    static final class Reader implements Subscription {
        final Map<PartitionId, Long> offsets = new HashMap<>();
        int seeks;
        int maxBytes;
        boolean closed;
        private Consumer<List<Fetched>> poll;

        @Override
        public void seek(PartitionId partition, int leaderEpoch, long offset, int maxBytes) {
            offsets.put(partition, offset);
            seeks++;
        }

        @Override
        public void remove(PartitionId partition) {
            offsets.remove(partition);
        }

        @Override
        public void poll(int minBytes, int maxBytes, long maxWaitMs, Consumer<List<Fetched>> callback) {
            answer();
            this.maxBytes = maxBytes;
            poll = callback;
        }

        @Override
        public void close() {
            closed = true;
            answer();
        }

        void answer(Fetched... fetched) {
            var waiting = poll;
            poll = null;
            if (waiting != null) {
                waiting.accept(List.of(fetched));
            }
        }
    }

    final List<Append> appends = new ArrayList<>();
    final List<Reader> readers = new ArrayList<>();
    Error subscribeThrows;

    Reader lastReader() {
        return readers.get(readers.size() - 1);
    }

    @Override
    public void append(
            PartitionId partition, ByteBuffer batch, Acks acks, long timeoutMs, Consumer<AppendOutcome> callback) {
        appends.add(new Append(partition, batch, callback));
    }

    @Override
    public void findOffset(
            PartitionId partition, int leaderEpoch, long timeMs, Consumer<Result<FoundOffset>> callback) {
        callback.accept(ErrorCode.OFFSET_NOT_AVAILABLE.because("just elected").asResult());
    }

    @Override
    public void findEpochEnd(PartitionId partition, int leaderEpoch, int wanted, Consumer<Result<EpochEnd>> callback) {
        callback.accept(ErrorCode.NOT_LEADER.because("a follower").asResult());
    }

    @Override
    public void deleteBefore(
            PartitionId partition, int leaderEpoch, long offset, long timeoutMs, Consumer<Result<Long>> callback) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Subscription subscribe() {
        if (subscribeThrows != null) {
            throw subscribeThrows;
        }
        readers.add(new Reader());
        return lastReader();
    }
}
