package dev.millrace.broker;

import dev.millrace.metadata.TopicSettings;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.records.Codec;
import dev.millrace.records.Recompression;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Worker;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Puts batches into their topics' codecs, on a worker. A batch that needs no such work goes straight on, unless an
 * earlier one of its partition is still here: each partition's appends keep their order.
 */
final class Recompressor {
    /** Of results that are being made or await their outcome. Clients bound only what they send, which may be far less. */
    private static final long HELD_BYTES_MAX = 64 << 20;

    private static final Failure LEAD_MOVED =
            ErrorCode.NOT_LEADER.because("leadership moved while the batch was being recompressed");
    private static final Failure BEHIND =
            ErrorCode.TIMED_OUT.because("the broker is behind with recompressing, and did not write the batch; "
                    + "produce in the topic's compression.type, or lower its level");

    private record Job(
            Append append, PartitionLeader leader, @Nullable Recompression recompression) {
        /** The most that its result can take. */
        int reservedBytes() {
            return recompression == null ? 0 : recompression.maxBatchBytes();
        }
    }

    private final Loop loop;
    private final Consumer<Append> next;
    private final Coalesced resume;
    private final Queue<Job> waiting = new ArrayDeque<>();
    private final Map<PartitionId, Integer> jobCounts = new HashMap<>();
    private @Nullable Worker worker;
    private long heldBytes;

    Recompressor(Loop loop, Consumer<Append> next) {
        this.loop = loop;
        this.next = next;
        this.resume = new Coalesced(loop, this::startJobs);
    }

    void offer(Append append, PartitionLeader leader) {
        Recompression recompression = neededFor(append.batch(), leader.settings());
        if (recompression == null && (jobCounts.isEmpty() || !jobCounts.containsKey(append.partition()))) {
            next.accept(append);
            return;
        }
        jobCounts.merge(append.partition(), 1, Integer::sum);
        waiting.add(new Job(append, leader, recompression));
        startJobs();
    }

    private static @Nullable Recompression neededFor(Batch batch, TopicSettings settings) {
        Codec codec = settings.codec();
        return codec == null || codec == batch.codec()
                ? null
                : new Recompression(codec, settings.compressionLevel(), settings.maxBatchBytes());
    }

    private void startJobs() {
        while (!waiting.isEmpty() && heldBytes < HELD_BYTES_MAX) {
            start(waiting.remove());
        }
    }

    /** One that is too late passes through the worker all the same, so that it is refused in its turn. */
    private void start(Job job) {
        if (worker == null) {
            worker = loop.newWorker("recompress");
        }
        Batch batch = job.append.batch();
        Recompression recompression = job.recompression;
        Worker.Job<Result<Batch>> work = () -> recompression == null ? Result.ok(batch) : recompression.apply(batch);
        heldBytes += job.reservedBytes();
        worker.submit(
                loop.nowMs() > job.append.deadlineMs() ? BEHIND::asResult : work,
                result -> finish(job, result),
                failure -> loop.fail(new UncheckedIOException("recompressing touches no file", failure)));
    }

    private void finish(Job job, Result<Batch> result) {
        Append append = job.append;
        jobCounts.computeIfPresent(append.partition(), (partition, count) -> count == 1 ? null : count - 1);
        release(job.reservedBytes());
        if (job.leader.hasResigned()) {
            append.refuse(LEAD_MOVED);
        } else if (!result.isOk()) {
            append.refuse(result.failure());
        } else {
            int sizeBytes = result.value().sizeBytes();
            heldBytes += sizeBytes;
            next.accept(append.with(result.value(), outcome -> {
                release(sizeBytes);
                append.callback().accept(outcome);
            }));
        }
    }

    private void release(int bytes) {
        heldBytes -= bytes;
        if (!waiting.isEmpty()) {
            resume.request();
        }
    }
}
