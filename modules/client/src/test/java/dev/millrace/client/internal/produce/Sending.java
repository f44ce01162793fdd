package dev.millrace.client.internal.produce;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.client.internal.cluster.ScriptedCluster;
import dev.millrace.client.internal.transport.ScriptedTransport.Exchange;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.Append;
import dev.millrace.proto.v1.AppendResult;
import dev.millrace.proto.v1.Appended;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.ProduceStreamRequest;
import dev.millrace.proto.v1.ProduceStreamResponse;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchValidator;
import dev.millrace.records.RecordCursor;
import java.util.ArrayList;
import java.util.List;

/** One append as a node received it, to be answered when and how the test likes. */
record Sending(Exchange<ProduceStreamRequest, ProduceStreamResponse> stream, long requestId, int index, Append append) {
    /** All that has arrived, at any node, since the last look. */
    static List<Sending> arrivedAt(ScriptedCluster cluster) {
        cluster.transport.advance(0);
        List<Sending> arrived = new ArrayList<>();
        for (var stream : cluster.transport.openCalls(LogServiceGrpc.getProduceStreamMethod())) {
            for (ProduceStreamRequest request; (request = stream.requests.poll()) != null; ) {
                for (int index = 0; index < request.getAppendsCount(); index++) {
                    arrived.add(new Sending(stream, request.getRequestId(), index, request.getAppends(index)));
                }
            }
        }
        return arrived;
    }

    Batch batch() {
        return BatchValidator.validate(append.getBatch().asReadOnlyByteBuffer(), ScriptedCluster.MAX_BATCH_BYTES)
                .value();
    }

    List<String> values() {
        List<String> values = new ArrayList<>();
        for (var records = new RecordCursor(batch()); records.next(); ) {
            values.add(new String(records.copyValue(), UTF_8));
        }
        return values;
    }

    void succeed(long baseOffset) {
        answer(AppendResult.newBuilder().setDone(Appended.newBuilder().setBaseOffset(baseOffset)));
    }

    void refuse(ErrorCode code) {
        answer(AppendResult.newBuilder().setRefused(ScriptedCluster.error(code)));
    }

    void leaveInDoubt() {
        answer(AppendResult.newBuilder().setUnknown(ScriptedCluster.error(ErrorCode.NOT_LEADER)));
    }

    private void answer(AppendResult.Builder result) {
        stream.answer(ProduceStreamResponse.newBuilder()
                .addResults(result.setRequestId(requestId).setIndex(index))
                .build());
    }

    /** Such as {@code node1 e0 s2 [c, d]}: the node, the producer epoch, the sequence and the values. */
    @Override
    public String toString() {
        return stream.node.host() + " e" + batch().producerEpoch() + " s" + batch().baseSequence() + " " + values();
    }
}
