package dev.millrace.records;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import net.jpountz.lz4.LZ4FrameOutputStream;
import net.jpountz.lz4.LZ4FrameOutputStream.BLOCKSIZE;
import net.jpountz.lz4.LZ4FrameOutputStream.FLG.Bits;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.xerial.snappy.Snappy;

class KafkaCompatibilityTest {
    private static final List<Sample> SAMPLES = Sample.random(new Random(4), 50_000);

    private static SimpleRecord[] forKafka(List<Sample> samples) {
        return samples.stream()
                .map(sample -> new SimpleRecord(
                        sample.timestamp(),
                        sample.key(),
                        sample.value(),
                        sample.headers().stream()
                                .map(header -> new RecordHeader(header.name(), header.value()))
                                .toArray(RecordHeader[]::new)))
                .toArray(SimpleRecord[]::new);
    }

    private static Result<Batch> validate(ByteBuffer bytes) {
        return BatchValidator.validate(bytes, Integer.MAX_VALUE);
    }

    @Property(tries = 100, seed = "5")
    void kafkaReadsWhatIsBuiltHere(@ForAll long seed, @ForAll Codec codec) {
        List<Sample> samples = Sample.random(new Random(seed), 20_000);
        Batch built = Sample.build(samples, codec);
        built.stamp(11, (short) 2, 30);

        RecordBatch batch = MemoryRecords.readableRecords(built.bytes())
                .batches()
                .iterator()
                .next();

        batch.ensureValid();
        assertThat(batch.compressionType().name).isEqualTo(codec.toString());
        assertThat(batch.producerId()).isEqualTo(11);
        assertThat(batch.lastSequence()).isEqualTo(29 + samples.size());
        assertThat(batch).map(SimpleRecord::new).containsExactly(forKafka(samples));
    }

    @Property(tries = 100, seed = "6")
    void whatKafkaBuildsIsReadHere(@ForAll long seed, @ForAll Codec codec) {
        List<Sample> samples = Sample.random(new Random(seed), 20_000);
        var records = MemoryRecords.withIdempotentRecords(
                Compression.of(codec.toString()).build(), 11, (short) 2, 30, forKafka(samples));

        Batch batch = validate(records.buffer()).value();

        assertThat(batch.codec()).isEqualTo(codec);
        assertThat(Sample.read(batch)).isEqualTo(samples);
    }

    @Test
    void anUncompressedBatchHasTheSameBytesAsKafkas() {
        assertThat(Sample.build(SAMPLES, Codec.NONE).bytes())
                .isEqualTo(MemoryRecords.withRecords(Compression.NONE, forKafka(SAMPLES))
                        .buffer());
    }

    @ParameterizedTest
    @ValueSource(bytes = {0, 1})
    void oldFormatsAreRefusedByName(byte magic) {
        Failure failure = validate(MemoryRecords.withRecords(magic, Compression.NONE, new SimpleRecord(1, new byte[1]))
                        .buffer())
                .failure();

        assertThat(failure.code()).isEqualTo(ErrorCode.UNSUPPORTED_BATCH_FORMAT);
        assertThat(failure.message()).contains("v" + magic);
    }

    @Test
    void recordsStampedOnAppendAllHaveTheBatchsTime() {
        var records = MemoryRecords.withRecords(
                (byte) 2, 0, Compression.NONE, TimestampType.LOG_APPEND_TIME, forKafka(SAMPLES));
        Batch batch = Batch.at(records.buffer(), 0);

        assertThat(Sample.read(batch)).map(Sample::timestamp).containsOnly(batch.maxTimestamp());
    }

    @Test
    void rawSnappyIsRead() throws IOException {
        Batch plain = Sample.build(SAMPLES, Codec.NONE);

        ByteBuffer raw = Sample.withBody(plain, Codec.SNAPPY, Snappy.compress(Sample.bodyOf(plain)));

        assertThat(Sample.read(validate(raw).value())).isEqualTo(SAMPLES);
    }

    @ParameterizedTest
    @EnumSource
    void lz4FramesAreReadWithEveryOptionAndTheirChecksumsCount(BLOCKSIZE blockSize) throws IOException {
        Batch plain = Sample.build(SAMPLES, Codec.NONE);
        byte[] body = Sample.bodyOf(plain);
        var out = new ByteArrayOutputStream();
        try (var lz4 = new LZ4FrameOutputStream(
                out,
                blockSize,
                body.length,
                Bits.BLOCK_INDEPENDENCE,
                Bits.BLOCK_CHECKSUM,
                Bits.CONTENT_SIZE,
                Bits.CONTENT_CHECKSUM)) {
            lz4.write(body);
        }
        byte[] frame = out.toByteArray();

        assertThat(Sample.read(
                        validate(Sample.withBody(plain, Codec.LZ4, frame)).value()))
                .isEqualTo(SAMPLES);
        frame[frame.length - 1]++;
        assertThat(validate(Sample.withBody(plain, Codec.LZ4, frame)).failure().message())
                .contains("content fails its checksum");
    }

    @Property(tries = 500, seed = "7")
    void keysGoWhereKafkaSendsThem(@ForAll byte[] key) {
        assertThat(Murmur2.partition(key, 1_000_003)).isEqualTo(BuiltInPartitioner.partitionForKey(key, 1_000_003));
    }
}
