package dev.millrace.broker;

import static dev.millrace.broker.ScriptedCluster.FIRST;
import static dev.millrace.broker.ScriptedCluster.SECOND;
import static dev.millrace.broker.ScriptedCluster.batch;
import static dev.millrace.broker.ScriptedCluster.doneAt;
import static dev.millrace.broker.ScriptedCluster.refusal;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.BatchValidator;
import dev.millrace.records.Codec;
import dev.millrace.records.RecordCursor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a topic's settings ask of a client's batch, and make of it. */
class ReceptionTest {
    private static final long HOUR_MS = 3_600_000;
    private static final byte[] KEY = {1};

    private ScriptedCluster cluster;

    private void start(Map<String, String> settings) throws IOException {
        cluster = new ScriptedCluster(settings);
    }

    private long nowMs() {
        return cluster.node(1).machine.loop().wallTimeMs();
    }

    private static Batch stampedAt(long... timestamps) {
        var builder = new BatchBuilder();
        LongStream.of(timestamps).forEach(timestamp -> builder.append(timestamp, KEY, KEY));
        return builder.build(Codec.LZ4);
    }

    private static Batch ofProducer(Batch batch) {
        batch.stamp(5, (short) 0, 0);
        return batch;
    }

    private static Batch of(String value, Codec codec) {
        return new BatchBuilder().append(1000, KEY, value.getBytes(UTF_8)).build(codec);
    }

    private AppendOutcome append(Batch batch) {
        return cluster.append(1, FIRST, batch, Acks.ALL).await();
    }

    private Failure whyRefused(Batch batch) {
        return ((AppendOutcome.Refused) append(batch)).failure();
    }

    private Batch storedOn(int nodeId) {
        List<Batch> stored = new ArrayList<>();
        cluster.node(nodeId)
                .log()
                .readCached(
                        0,
                        1,
                        1,
                        (memory, index, length) -> stored.add(
                                Batch.at(memory.nioBuffer(index, length), 0).copy()));
        return BatchValidator.validateStored(stored.get(0).bytes()).value();
    }

    @Test
    @Tag("A28")
    void byDefaultARecordMayBeAnyAgeButNotFromTheFarFuture() throws IOException {
        start(Map.of());

        Failure failure = whyRefused(stampedAt(nowMs(), nowMs() + 2 * HOUR_MS, 0, Long.MAX_VALUE));

        assertThat(failure.code()).isEqualTo(ErrorCode.INVALID_TIMESTAMP);
        assertThat(failure.records()).containsExactly(1, 3);
        assertThat(failure.message()).contains("message.timestamp.after.max.ms");
        assertThat(append(stampedAt(0, nowMs() + HOUR_MS))).isEqualTo(doneAt(0));
    }

    @Test
    void aRecordWithNoTimestampIsNeverTooOld() throws IOException {
        start(Map.of("message.timestamp.before.max.ms", "1000"));

        assertThat(whyRefused(stampedAt(-1, nowMs() - 1000, nowMs() - 1001, -2)).records())
                .containsExactly(2, 3);
    }

    @Test
    void aRetryOfAWrittenBatchIsNotRefusedForHavingAged() throws IOException {
        start(Map.of("message.timestamp.before.max.ms", "100"));
        Batch batch = ofProducer(stampedAt(nowMs()));
        append(batch);

        cluster.sim.runFor(200);

        assertThat(append(batch)).isEqualTo(doneAt(0));
    }

    @Test
    void aCompactedTopicNeedsKeys() throws IOException {
        start(Map.of("cleanup.policy", "compact,delete"));
        var builder = new BatchBuilder()
                .append(1, new byte[0], KEY)
                .append(1, null, KEY)
                .append(1, KEY, null);

        Failure failure = whyRefused(builder.build(Codec.GZIP));

        assertThat(failure.code()).isEqualTo(ErrorCode.INVALID_RECORD);
        assertThat(failure.records()).containsExactly(1);
    }

    @Test
    void theLimitOnDecompressedSizeIsForEachRecordOfACompressedBatch() throws IOException {
        start(Map.of("max.decompressed.message.bytes", "100"));

        assertThat(refusal(append(of("x".repeat(101), Codec.ZSTD)))).isEqualTo(ErrorCode.INVALID_RECORD);
        assertThat(append(of("x".repeat(101), Codec.NONE))).isEqualTo(doneAt(0));
        assertThat(append(stampedAt(new long[50]))).isEqualTo(doneAt(1));
    }

    @Test
    void appendTimeReplacesTheProducersAndARetryHearsTheSameFromAnyLeader() throws IOException {
        start(Map.of("message.timestamp.type", "LogAppendTime"));
        Batch batch = ofProducer(stampedAt(Long.MAX_VALUE));
        var done = new AppendOutcome.Done(0, 0, nowMs());

        assertThat(append(batch)).isEqualTo(done);
        cluster.elect(2, 1, 2, 3).tell(1, 2, 3);
        cluster.sim.runFor(500);

        assertThat(cluster.append(2, FIRST, batch, Acks.ALL).await()).isEqualTo(done);
        var records = new RecordCursor(storedOn(2));
        assertThat(records.next()).isTrue();
        assertThat(records.timestamp()).isEqualTo(done.appendTimeMs());
    }

    @ParameterizedTest
    @CsvSource({"gzip, GZIP", "snappy, SNAPPY", "lz4, LZ4", "zstd, ZSTD", "uncompressed, NONE"})
    void aTopicsCodecReplacesEveryOtherAndKeepsTheOrder(String setting, Codec codec) throws IOException {
        start(Map.of("compression.type", setting));
        List<Codec> sent = List.of(codec == Codec.GZIP ? Codec.NONE : Codec.GZIP, codec, Codec.ZSTD, Codec.NONE, codec);

        var answers = sent.stream()
                .map(each -> cluster.append(1, FIRST, of(each.name(), each), Acks.ALL))
                .toList();
        answers.forEach(ScriptedCluster.Answer::await);

        assertThat(cluster.read(1)).isEqualTo(sent.stream().map(Codec::name).toList());
        assertThat(storedOn(3).codec()).isEqualTo(codec);
    }

    @ParameterizedTest
    @CsvSource({"gzip, 1, 9", "lz4, 9, 17", "zstd, -100, 15"})
    void aHigherLevelStoresLess(String codec, String low, String high) throws IOException {
        String text = IntStream.range(0, 2000).mapToObj(i -> "n" + i * i % 977).collect(Collectors.joining(" "));
        List<Integer> sizes = new ArrayList<>();
        for (String level : List.of(low, high)) {
            start(Map.of("compression.type", codec, "compression." + codec + ".level", level));
            append(batch(text));
            sizes.add(storedOn(1).sizeBytes());
        }

        assertThat(sizes.get(1)).isLessThan(sizes.get(0));
    }

    @Test
    void theSizeLimitHoldsAfterRecompressionToo() throws IOException {
        start(Map.of("compression.type", "uncompressed", "max.message.bytes", "1000"));

        assertThat(refusal(append(of("x".repeat(2000), Codec.GZIP)))).isEqualTo(ErrorCode.BATCH_TOO_LARGE);
        assertThat(append(of("x", Codec.GZIP))).isEqualTo(doneAt(0));
    }

    @Test
    void moreBatchesThanTheWorkerMayHoldAllGetTheirTurn() throws IOException {
        start(Map.of("compression.type", "lz4"));

        var answers = IntStream.range(0, 200)
                .mapToObj(i -> cluster.append(1, SECOND, batch("x"), Acks.ALL))
                .toList();

        assertThat(answers.get(199).await()).isEqualTo(doneAt(199));
    }

    @Test
    void aBatchIsRefusedIfTheLeadMovesWhileItIsRecompressed() throws IOException {
        start(Map.of("compression.type", "lz4"));
        var answer = cluster.append(1, "x");

        cluster.elect(2, 1, 2, 3).tell(1);

        assertThat(refusal(answer.await())).isEqualTo(ErrorCode.NOT_LEADER);
    }
}
