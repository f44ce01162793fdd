package dev.millrace.grpc;

import dev.millrace.broker.Acks;
import dev.millrace.broker.AppendOutcome;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.v1.Append;
import dev.millrace.proto.v1.AppendResult;
import dev.millrace.proto.v1.Appended;
import dev.millrace.proto.v1.ProduceStreamRequest;
import dev.millrace.proto.v1.ProduceStreamResponse;
import dev.millrace.proto.v1.Record;
import dev.millrace.service.Service;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;

/** One {@code ProduceStream} call. The outcomes that come in one turn of the loop share a response. */
final class ProduceStream {
    /** One stream's part of the {@link Intake}, so that a stalled partition does not stop every producer. */
    private static final long UNANSWERED_BYTES_MAX = Intake.UNANSWERED_BYTES_MAX / 2;

    private static final int APPEND_OVERHEAD_BYTES = 256;

    private final Service service;
    private final TopicLookup topics;
    private final Intake intake;
    private final Call<ProduceStreamResponse> call;
    private final Queue<AppendResult> results = new ArrayDeque<>();
    private long unansweredBytes;
    private boolean reading;
    private boolean flushDue;
    private boolean clientIsDone;
    private boolean stopping;

    ProduceStream(Service service, TopicLookup topics, Intake intake, Call<ProduceStreamResponse> call) {
        this.service = service;
        this.topics = topics;
        this.intake = intake;
        this.call = call;
    }

    void start() {
        call.markWriting();
        call.onRequest(this::received);
        call.onRoom(this::flush);
        call.onLastRequest(() -> {
            clientIsDone = true;
            flush();
        });
        call.onStop(() -> {
            stopping = true;
            flush();
        });
        call.onEnd(() -> intake.forget(call));
        readOn();
    }

    private void readOn() {
        if (!reading
                && !stopping
                && !call.isOver()
                && unansweredBytes < UNANSWERED_BYTES_MAX
                && (results.isEmpty() || call.hasRoom())) {
            reading = true;
            intake.admit(call);
        }
    }

    private void received(ByteBuf bytes) {
        reading = false;
        ProduceStreamRequest request = RequestBytes.parseInPlace(bytes, ProduceStreamRequest.getDefaultInstance());
        if (request.getAppendsCount() > 0) {
            var unanswered = new Unanswered(request, bytes);
            for (int i = 0; i < request.getAppendsCount(); i++) {
                int index = i;
                Append append = request.getAppends(i);
                topics.findOrCreate(
                        append.getTopic(),
                        append.getTopicId(),
                        topic -> write(request, append, topic, ended -> unanswered.answer(index, ended)));
            }
        }
        readOn();
    }

    private void write(
            ProduceStreamRequest request, Append append, Result<Topic> found, Consumer<Write.Ended> onEnded) {
        var write = new Write();
        Acks acks;
        long timeoutMs;
        try {
            BadRequest.unless(!call.isOver(), "the call is over");
            acks = Fields.acks(request.getAcks());
            timeoutMs = Fields.orDefault("timeout_ms", request.getTimeoutMs(), (int) Call.DEFAULT_TIMEOUT_MS);
            Topic topic = BadRequest.unlessOk(found);
            PartitionId partition = BadRequest.unlessOk(TopicLookup.partition(topic, append.getPartition()));
            if (append.hasBatch()) {
                write.addBatch(partition, RequestBytes.writable(append.getBatch()));
            } else {
                List<Record> records = append.getRecords().getRecordsList();
                BadRequest.unless(!records.isEmpty(), "the append is empty; give it a batch, or at least one record");
                write.addRecords(
                        topic,
                        partition,
                        records,
                        Fields.codec(request.getCompression()),
                        service.loop().wallTimeMs());
            }
        } catch (BadRequest e) {
            onEnded.accept(Write.refused(e.failure()));
            return;
        }
        write.send(service.routedLogs(), acks, call.timeLeftMs(Math.min(timeoutMs, Call.TIMEOUT_MS_MAX)), onEnded);
    }

    private void flush() {
        while (!results.isEmpty() && call.hasRoom()) {
            var response = ProduceStreamResponse.newBuilder();
            int sizeBytes = 0;
            while (!results.isEmpty() && sizeBytes < Fields.DEFAULT_RESPONSE_BYTES) {
                sizeBytes += results.element().getSerializedSize();
                response.addResults(results.remove());
            }
            call.send(response.build());
        }
        boolean allAnswered = unansweredBytes == 0 && results.isEmpty();
        if (allAnswered && clientIsDone) {
            call.finish();
        } else if (allAnswered && stopping) {
            call.fail(Call.STOPPING, true);
        } else {
            readOn();
        }
    }

    private static AppendResult.Builder describe(Write.Ended ended) {
        AppendResult.Builder result = AppendResult.newBuilder();
        if (ended.outcome() instanceof AppendOutcome.Refused refused) {
            return result.setRefused(ApiErrors.toError(refused.failure(), false));
        }
        if (ended.outcome() instanceof AppendOutcome.Unknown unknown) {
            return result.setUnknown(ApiErrors.toError(unknown.failure(), true));
        }
        var done = (AppendOutcome.Done) ended.outcome();
        Appended.Builder appended = Appended.newBuilder().setBaseOffset(done.baseOffset());
        for (long offset : ended.offsets()) {
            appended.addOffsets(offset);
        }
        if (done.appendTimeMs() >= 0) {
            appended.setAppendTimeMs(done.appendTimeMs());
        }
        return result.setDone(appended);
    }

    /** A request. Its bytes are held until the logs have answered its last append, even if the call is over by then. */
    private final class Unanswered {
        private final long requestId;
        private final ByteBuf bytes;
        private final long weightBytes;
        private int appends;

        Unanswered(ProduceStreamRequest request, ByteBuf bytes) {
            this.requestId = request.getRequestId();
            this.bytes = bytes.retain();
            this.appends = request.getAppendsCount();
            this.weightBytes = bytes.readableBytes() + (long) appends * APPEND_OVERHEAD_BYTES;
            unansweredBytes += weightBytes;
            intake.take(weightBytes);
        }

        void answer(int index, Write.Ended ended) {
            results.add(describe(ended).setRequestId(requestId).setIndex(index).build());
            if (--appends == 0) {
                bytes.release();
                unansweredBytes -= weightBytes;
                intake.giveBack(weightBytes);
            }
            if (!flushDue) {
                flushDue = true;
                service.loop().execute(() -> {
                    flushDue = false;
                    call.guarded(ProduceStream.this::flush);
                });
            }
        }
    }
}
