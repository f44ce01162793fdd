package dev.millrace.grpc;

import dev.millrace.broker.Acks;
import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.Fetched;
import dev.millrace.broker.Logs;
import dev.millrace.broker.Subscription;
import dev.millrace.coordinator.Groups;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import dev.millrace.runtime.Loop;
import dev.millrace.service.Service;
import dev.millrace.storage.EpochEnd;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;

/** Partition 0 of the topic "t", whose log a test gives as the leader epoch of each record. */
final class ScriptedPartition implements Logs, MetadataView {
    static final PartitionId ID = new PartitionId(new UUID(1, 1), 0);
    private static final long POLL_MS = 5;

    /** If set, every read fails with it. */
    Failure trouble;

    /** Whether leaders come from unclean elections. */
    boolean unclean = true;

    boolean cutOff;

    /** The first offset that is kept. */
    long start;

    private final Loop loop;
    private MetadataImage image;
    private List<Integer> epochs;

    ScriptedPartition(Loop loop) {
        this.loop = loop;
    }

    Service service() {
        return service(null);
    }

    Service service(Groups groups) {
        return new Service(1, loop, this, null, null, this, null, null, null, null, groups, Map.of(), null);
    }

    @Override
    public boolean isCutOffFrom(PartitionId partition) {
        return cutOff;
    }

    void lead(int leaderEpoch, List<Integer> log) {
        var state = new PartitionState(
                List.of(1), List.of(1), List.of(), List.of(), 1, leaderEpoch, 0, -1, false, unclean ? leaderEpoch : -1);
        image = MetadataImage.EMPTY.with(new Topic(
                ID.topicId(),
                "t",
                List.of(state),
                MetadataImage.EMPTY.settings().plainTopic()));
        epochs = List.copyOf(log);
    }

    @Override
    public void findEpochEnd(PartitionId partition, int leaderEpoch, int wanted, Consumer<Result<EpochEnd>> callback) {
        int end = (int) epochs.stream().filter(epoch -> epoch <= wanted).count();
        var found = new EpochEnd(end == 0 ? wanted : epochs.get(end - 1), end);
        Result<EpochEnd> answer = image.partition(ID, leaderEpoch).map(state -> found);
        loop.schedule(1, () -> callback.accept(answer));
    }

    @Override
    public void deleteBefore(
            PartitionId partition, int leaderEpoch, long offset, long timeoutMs, Consumer<Result<Long>> callback) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Subscription subscribe() {
        return new Subscription() {
            private int seekEpoch;
            private long seekOffset = -1;

            @Override
            public void seek(PartitionId partition, int leaderEpoch, long offset, int maxBytes) {
                seekEpoch = leaderEpoch;
                seekOffset = offset;
            }

            @Override
            public void remove(PartitionId partition) {
                seekOffset = -1;
            }

            @Override
            public void poll(int minBytes, int maxBytes, long maxWaitMs, Consumer<List<Fetched>> callback) {
                loop.schedule(
                        POLL_MS,
                        () -> callback.accept(seekOffset < 0 ? List.of() : List.of(read(seekEpoch, seekOffset))));
            }

            @Override
            public void close() {
                seekOffset = -1;
            }
        };
    }

    private Fetched read(int leaderEpoch, long from) {
        Result<PartitionState> state = image.partition(ID, leaderEpoch);
        if (!state.isOk() || trouble != null) {
            return Fetched.failed(ID, state.isOk() ? trouble : state.failure());
        }
        if (from < start || from > epochs.size()) {
            return Fetched.failed(ID, ErrorCode.OFFSET_OUT_OF_RANGE.because(from + " is not in the log"));
        }
        ByteBuf batches = Unpooled.buffer();
        for (int offset = (int) from; offset < epochs.size(); offset++) {
            var builder = new BatchBuilder();
            builder.append(0, null, new byte[1]);
            Batch batch = builder.build(Codec.NONE);
            batch.place(offset, epochs.get(offset));
            batches.writeBytes(batch.bytes());
        }
        return new Fetched(ID, null, 0, epochs.size(), batches, epochs.size());
    }

    @Override
    public void findOffset(
            PartitionId partition, int leaderEpoch, long timeMs, Consumer<Result<FoundOffset>> callback) {
        var found = new FoundOffset(timeMs == LATEST ? epochs.size() : start, -1, -1);
        callback.accept(trouble != null && timeMs >= 0 ? trouble.asResult() : Result.ok(found));
    }

    @Override
    public void append(
            PartitionId partition, ByteBuffer batch, Acks acks, long timeoutMs, Consumer<AppendOutcome> callback) {
        throw new UnsupportedOperationException();
    }

    @Override
    public MetadataImage image() {
        return image;
    }

    @Override
    public String clusterId() {
        return "test";
    }

    @Override
    public int controllerId() {
        return 1;
    }

    @Override
    public Watch watch(Consumer<MetadataChange> watcher) {
        throw new UnsupportedOperationException();
    }
}
