package dev.millrace.cli.grpc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.Error;
import dev.millrace.proto.v1.ProduceRequest;
import dev.millrace.proto.v1.Record;
import io.grpc.Status;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What a topic's settings mean to a client of plain records. */
class RecordRulesTest extends OnSharedCluster {
    private static Record keyed(String key) {
        return Record.newBuilder().setKey(ByteString.copyFromUtf8(key)).build();
    }

    @Test
    void aRefusalNamesRecordsByTheirPlacesInTheRequest() {
        String topic = node.createTopic(Map.of()).getName();
        var request = ProduceRequest.newBuilder().setTopic(topic);
        IntStream.range(0, 20).forEach(i -> request.addRecords(keyed("k" + i)));
        request.getRecordsBuilder(13).setTimestampMs(Long.MAX_VALUE);

        Error error = Stubs.assertFails(
                Status.Code.INVALID_ARGUMENT, ErrorCode.INVALID_TIMESTAMP, () -> node.logs.produce(request.build()));

        assertThat(error.getRecordIndexesList()).containsExactly(13);
    }

    @Test
    void aForwardedRefusalNamesItsRecordsToo() {
        String topic = node.createTopic(Map.of("cleanup.policy", "compact")).getName();
        var request =
                Stubs.produceRequest(topic, 1, "keyless").addRecords(keyed("k")).addRecords(Stubs.record("too"));

        Error error = Stubs.assertFails(
                Status.Code.INVALID_ARGUMENT, ErrorCode.INVALID_RECORD, () -> node.logs.produce(request.build()));

        assertThat(error.getRecordIndexesList()).containsExactly(0, 2);
        assertThat(error.getOutcomeUnknown()).isFalse();
    }

    @Test
    void aPlacementHasTheAppendTimeThatReadersSee() {
        String topic = node.createTopic(Map.of("message.timestamp.type", "LogAppendTime", "compression.type", "zstd"))
                .getName();
        var request =
                Stubs.produceRequest(topic, 1).addRecords(keyed("k").toBuilder().setTimestampMs(7));

        long appendTimeMs = node.logs.produce(request.build()).getPlacements(0).getAppendTimeMs();

        assertThat(node.fetch(topic, 1, 0).getRecords(0).getTimestampMs())
                .isEqualTo(appendTimeMs)
                .isGreaterThan(7);
    }
}
