package dev.millrace.service;

import dev.millrace.broker.Acks;
import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.Fetched;
import dev.millrace.broker.Logs;
import dev.millrace.broker.Logs.FoundOffset;
import dev.millrace.broker.ReplicaSize;
import dev.millrace.broker.Subscription;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.MetadataView;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import dev.millrace.storage.EpochEnd;
import dev.millrace.storage.Volume;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/** One node's view of logs that all nodes share, as if replication took no time. It serves what its metadata says it leads. */
final class MemoryLogs implements Logs, MetadataView {
    /** Every buffer that a poll has given out. */
    final List<ByteBuf> lent = new ArrayList<>();

    final List<Reader> readers = new ArrayList<>();

    /** Decides an append's outcome in place of the log, or answers null to let it through. */
    Function<ByteBuffer, AppendOutcome> interference = batch -> null;

    /** If set, takes each append's callback, for the test to answer. */
    List<Consumer<AppendOutcome>> postponed;

    /** Answers a deletion, given its outcome. */
    BiConsumer<Result<Long>, Consumer<Result<Long>>> deletions = (outcome, callback) -> callback.accept(outcome);

    /** Where every log starts, for those who ask. */
    long start;

    private final int nodeId;
    private final Loop loop;
    private final Map<Integer, List<Batch>> logs;
    private final List<Consumer<MetadataChange>> watchers = new ArrayList<>();
    private MetadataImage image = MetadataImage.EMPTY;

    MemoryLogs(int nodeId, Loop loop, Map<Integer, List<Batch>> logs) {
        this.nodeId = nodeId;
        this.loop = loop;
        this.logs = logs;
    }

    void learn(MetadataImage next) {
        var change = new MetadataChange(image, next, List.of(), List.of());
        image = next;
        watchers.forEach(watcher -> watcher.accept(change));
        wakeReaders();
    }

    @Override
    public String clusterId() {
        return "test";
    }

    @Override
    public MetadataImage image() {
        return image;
    }

    @Override
    public int controllerId() {
        return 1;
    }

    @Override
    public Watch watch(Consumer<MetadataChange> watcher) {
        watchers.add(watcher);
        return () -> watchers.remove(watcher);
    }

    @Override
    public void append(
            PartitionId partition, ByteBuffer bytes, Acks acks, long timeoutMs, Consumer<AppendOutcome> callback) {
        if (postponed != null) {
            postponed.add(callback);
            return;
        }
        Result<List<Batch>> log = led(partition, ANY_LEADER_EPOCH);
        AppendOutcome outcome = log.isOk() ? interference.apply(bytes) : new AppendOutcome.Refused(log.failure());
        if (outcome == null) {
            Batch batch =
                    Batch.at(ByteBuffer.allocate(bytes.remaining()).put(bytes).flip(), 0);
            batch.place(log.value().size(), 0);
            log.value().add(batch);
            outcome = new AppendOutcome.Done(batch.baseOffset(), 0, -1);
            loop.execute(this::wakeReaders);
        }
        callback.accept(outcome);
    }

    @Override
    public void findOffset(
            PartitionId partition, int leaderEpoch, long timeMs, Consumer<Result<FoundOffset>> callback) {
        callback.accept(led(partition, leaderEpoch)
                .map(log -> new FoundOffset(timeMs == EARLIEST ? start : log.size(), timeMs, nodeId)));
    }

    @Override
    public void findEpochEnd(PartitionId partition, int leaderEpoch, int wanted, Consumer<Result<EpochEnd>> callback) {
        callback.accept(led(partition, leaderEpoch).map(log -> new EpochEnd(wanted, log.size())));
    }

    @Override
    public void deleteBefore(
            PartitionId partition, int leaderEpoch, long offset, long timeoutMs, Consumer<Result<Long>> callback) {
        Result<Long> outcome = led(partition, leaderEpoch).map(log -> {
            start = Math.max(start, offset == LATEST ? log.size() : offset);
            return start;
        });
        deletions.accept(outcome, callback);
    }

    /** A replica of partition 0, with as many bytes as the node's id. */
    LogDir logDir() {
        return LogDir.of(
                new Volume("/data/" + nodeId, DiskHealth.HEALTHY, 100, 50),
                List.of(new ReplicaSize(RoutingCluster.partition(0), nodeId, start, 7)));
    }

    @Override
    public Subscription subscribe() {
        var reader = new Reader();
        readers.add(reader);
        return reader;
    }

    private Result<List<Batch>> led(PartitionId partition, int leaderEpoch) {
        return Route.find(image, partition, leaderEpoch)
                .flatMap(route -> route.leader() == nodeId
                        ? Result.ok(logs.computeIfAbsent(partition.index(), index -> new ArrayList<>()))
                        : ErrorCode.NOT_LEADER.because("not here").asResult());
    }

    private void wakeReaders() {
        List.copyOf(readers).forEach(Reader::check);
    }

    private record Seek(int leaderEpoch, long offset) {}

    /** Gives all that there is from each place, whatever the limits, and waits for any byte at all. */
    final class Reader implements Subscription {
        private final Map<PartitionId, Seek> seeks = new LinkedHashMap<>();
        private final Map<PartitionId, Integer> listedEnds = new HashMap<>();
        private Consumer<List<Fetched>> waiting;
        private Timer timer;

        @Override
        public void seek(PartitionId partition, int leaderEpoch, long offset, int maxBytes) {
            seeks.put(partition, new Seek(leaderEpoch, offset));
            check();
        }

        @Override
        public void remove(PartitionId partition) {
            seeks.remove(partition);
            listedEnds.remove(partition);
        }

        @Override
        public void poll(int minBytes, int maxBytes, long maxWaitMs, Consumer<List<Fetched>> callback) {
            answer();
            waiting = callback;
            timer = loop.schedule(maxWaitMs, this::answer);
            check();
        }

        @Override
        public void close() {
            readers.remove(this);
            seeks.clear();
            answer();
        }

        private void check() {
            boolean urgent = seeks.entrySet().stream().anyMatch(entry -> {
                Result<List<Batch>> log = led(entry.getKey(), entry.getValue().leaderEpoch);
                return !log.isOk() || log.value().size() != entry.getValue().offset;
            });
            if (urgent) {
                answer();
            }
        }

        private void answer() {
            Consumer<List<Fetched>> callback = waiting;
            if (callback != null) {
                waiting = null;
                timer.cancel();
                List<Fetched> news = new ArrayList<>();
                seeks.forEach((partition, seek) -> list(partition, seek, news));
                callback.accept(news);
            }
        }

        private void list(PartitionId partition, Seek seek, List<Fetched> news) {
            Result<List<Batch>> log = led(partition, seek.leaderEpoch)
                    .flatMap(batches -> seek.offset <= batches.size()
                            ? Result.ok(batches)
                            : ErrorCode.OFFSET_OUT_OF_RANGE
                                    .because("past the end")
                                    .asResult());
            if (!log.isOk()) {
                news.add(Fetched.failed(partition, log.failure()));
                return;
            }
            int end = log.value().size();
            if (!Objects.equals(listedEnds.put(partition, end), end) || seek.offset < end) {
                ByteBuf bytes = Unpooled.buffer();
                log.value().subList((int) seek.offset, end).forEach(batch -> bytes.writeBytes(batch.bytes()));
                lent.add(bytes);
                news.add(new Fetched(partition, null, 0, end, bytes, end));
            }
        }
    }
}
