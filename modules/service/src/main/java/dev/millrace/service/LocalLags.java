package dev.millrace.service;

import dev.millrace.broker.Fetched;
import dev.millrace.broker.Logs;
import dev.millrace.broker.Subscription;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.records.RecordCursor;
import dev.millrace.runtime.Loop;
import dev.millrace.service.Lags.Lag;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Measures lag in the partitions that this node leads. An age takes a read of one batch, and few run at a time. */
final class LocalLags {
    static final int READS_MAX = 4;
    static final int WAITING_MAX = 100_000;

    private record Question(PartitionId partition, int leaderEpoch, long offset, Consumer<Result<Lag>> callback) {}

    private final Loop loop;
    private final Logs logs;
    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private int reads;

    LocalLags(Loop loop, Logs logs) {
        this.loop = loop;
        this.logs = logs;
    }

    void find(PartitionId partition, int leaderEpoch, long offset, Consumer<Result<Lag>> callback) {
        var question = new Question(partition, leaderEpoch, offset, callback);
        findEdge(
                question,
                Logs.LATEST,
                end -> findEdge(question, Logs.EARLIEST, start -> {
                    long from = Math.max(offset, start);
                    if (from >= end) {
                        callback.accept(Result.ok(new Lag(end, 0, 0)));
                    } else if (waiting.size() >= WAITING_MAX) {
                        callback.accept(ErrorCode.TIMED_OUT
                                .because("the partition's leader has too much lag to measure at once; ask less often")
                                .asResult());
                    } else {
                        waiting.add(() -> read(question, from));
                        readNext();
                    }
                }));
    }

    private void findEdge(Question question, long edge, Consumer<Long> onFound) {
        logs.findOffset(question.partition, question.leaderEpoch, edge, found -> {
            if (found.isOk()) {
                onFound.accept(found.value().offset());
            } else {
                question.callback.accept(found.failure().asResult());
            }
        });
    }

    private void readNext() {
        if (reads < READS_MAX && !waiting.isEmpty()) {
            reads++;
            loop.execute(waiting.remove()); // Each in a turn of its own, since it may decompress a batch.
        }
    }

    private void read(Question question, long from) {
        Subscription subscription = logs.subscribe();
        subscription.seek(question.partition, question.leaderEpoch, from, 1);
        subscription.poll(1, 1, 0, news -> {
            subscription.close();
            reads--;
            answer(question, from, news);
            news.forEach(fetched -> fetched.batches().release());
            readNext();
        });
    }

    private void answer(Question question, long from, List<Fetched> news) {
        Fetched fetched = news.isEmpty() ? null : news.get(0);
        Failure failure = fetched == null ? null : fetched.failure();
        if (failure != null && failure.code() != ErrorCode.OFFSET_OUT_OF_RANGE) {
            question.callback.accept(failure.asResult());
        } else if (fetched == null || !fetched.batches().isReadable()) {
            question.callback.accept(ErrorCode.OFFSET_NOT_AVAILABLE
                    .because("the log's start or end moved while its lag was being measured")
                    .asResult());
        } else {
            measure(question, from, fetched);
        }
    }

    /** Lag starts at the first record that is left, so a reader that has only removed offsets before it has none. */
    private void measure(Question question, long from, Fetched fetched) {
        long end = fetched.highWatermark();
        RecordCursor first = firstRecord(fetched.batches().nioBuffer().slice(), from);
        if (first != null) {
            long ageMs = first.timestamp() < 0 ? Lags.NO_AGE : Math.max(0, loop.wallTimeMs() - first.timestamp());
            question.callback.accept(Result.ok(new Lag(end, end - first.offset(), ageMs)));
        } else if (fetched.nextOffset() >= end) {
            question.callback.accept(Result.ok(new Lag(end, 0, 0)));
        } else {
            waiting.add(() -> read(question, fetched.nextOffset()));
        }
    }

    private static @Nullable RecordCursor firstRecord(ByteBuffer batches, long offset) {
        for (int position = 0; position < batches.limit(); position += Batch.sizeAt(batches, position)) {
            for (var records = new RecordCursor(Batch.at(batches, position)); records.next(); ) {
                if (records.offset() >= offset) {
                    return records;
                }
            }
        }
        return null;
    }
}
