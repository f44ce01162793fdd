package dev.millrace.cli.sdk;

import static dev.millrace.cli.sdk.Reads.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cli.TestCluster;
import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Producer;
import dev.millrace.client.Receipt;
import dev.millrace.client.TopicSpec;
import dev.millrace.proto.ErrorCode;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What a topic's settings mean to the SDK's producer. */
@Timeout(60)
class TopicRulesTest {
    private final Millrace millrace = Millrace.connect(TestCluster.shared().grpcBootstrap());

    @AfterEach
    void close() {
        millrace.close();
    }

    private String create(String topic, String setting, String value) {
        millrace.admin()
                .createTopic(TopicSpec.named(topic).partitions(1).setting(setting, value))
                .await();
        return topic;
    }

    @Test
    void onlyTheRecordsThatBreakARuleFailAndTheOthersKeepTheirOrder() {
        String topic = create("sdk-rules", "cleanup.policy", "compact");
        Producer producer = millrace.producer();

        List<CompletableFuture<Receipt>> receipts = IntStream.range(0, 6000)
                .mapToObj(i -> NewRecord.of(topic, i % 3 == 0 ? null : bytes(i), bytes(i))
                        .withTimestampMs(i % 3 == 1 ? Long.MAX_VALUE : i))
                .map(producer::send)
                .toList();
        producer.flush();

        assertThat(receipts)
                .map(receipt -> receipt.handle((written, failure) ->
                                written != null ? (Object) written.offset() : ((MillraceException) failure).code())
                        .join())
                .isEqualTo(LongStream.range(0, 2000)
                        .boxed()
                        .flatMap(offset -> Stream.of(ErrorCode.INVALID_RECORD, ErrorCode.INVALID_TIMESTAMP, offset))
                        .toList());
        assertThat(Reads.wholeTopic(millrace, topic))
                .map(Reads::text)
                .isEqualTo(
                        IntStream.range(0, 2000).mapToObj(i -> "" + (3 * i + 2)).toList());
    }

    @Test
    void theReceiptHasTheAppendTimeThatReadersSee() {
        String topic = create("sdk-append-time", "message.timestamp.type", "LogAppendTime");

        Receipt receipt = millrace.producer()
                .send(NewRecord.of(topic, null, bytes("x")).withTimestampMs(7))
                .join();

        assertThat(receipt.appendTimeMs())
                .hasValue(Reads.wholeTopic(millrace, topic).get(0).timestampMs());
        assertThat(receipt.appendTimeMs().getAsLong()).isGreaterThan(7);
    }
}
