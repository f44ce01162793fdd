package dev.millrace.records;

import static dev.millrace.proto.ErrorCode.BATCH_TOO_LARGE;
import static dev.millrace.proto.ErrorCode.CORRUPT_BATCH;
import static dev.millrace.proto.ErrorCode.INVALID_BATCH;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BatchValidatorTest {
    private static final int LIMIT = 1 << 20;
    /** In {@link #batch}, the first record has one byte each for its length, attributes, timestamp and offset. */
    private static final int FIRST_RECORD = Batch.HEADER_BYTES;

    private static Batch batch(Codec codec) {
        return new BatchBuilder()
                .append(5, new byte[2], new byte[3])
                .append(9, null, null)
                .append(7, null, null)
                .build(codec);
    }

    private static ByteBuffer plain() {
        return batch(Codec.NONE).bytes();
    }

    private static void assertRefused(ByteBuffer bytes, ErrorCode code, String cause) {
        Failure failure = BatchValidator.validate(bytes, LIMIT).failure();
        assertThat(failure.message()).contains(cause);
        assertThat(failure.code()).isEqualTo(code);
    }

    private static void assertInvalid(ByteBuffer changed, String cause) {
        assertRefused(Sample.mended(changed), INVALID_BATCH, cause);
    }

    @Test
    void theSizeLimitIsExact() {
        int size = plain().limit();
        assertThat(BatchValidator.validate(plain(), size).isOk()).isTrue();
        assertThat(BatchValidator.validate(plain(), size - 1).failure().code()).isEqualTo(BATCH_TOO_LARGE);
    }

    @Test
    void damageIsCorruption() {
        for (int size = 0; size < plain().limit(); size++) {
            assertRefused(plain().limit(size), CORRUPT_BATCH, "cut short");
        }
        assertRefused(plain().putInt(Batch.LENGTH, Integer.MAX_VALUE), CORRUPT_BATCH, "length is wrong");
        assertRefused(plain().put(FIRST_RECORD + 5, (byte) 1), CORRUPT_BATCH, "checksum");
        assertRefused(plain().put(Batch.MAGIC, (byte) 3), CORRUPT_BATCH, "the magic is 3");
    }

    @Test
    void exactlyOneBatchIsTaken() {
        assertRefused(ByteBuffer.allocate(500).put(plain()).put(plain()).flip(), INVALID_BATCH, "exactly one batch");
    }

    @Test
    void onlyTheCodecMayBeSetInTheAttributes() {
        assertInvalid(plain().putShort(Batch.ATTRIBUTES, (short) 0x30), "control");
        assertInvalid(plain().putShort(Batch.ATTRIBUTES, (short) 0x10), "transactional");
        assertInvalid(plain().putShort(Batch.ATTRIBUTES, (short) 0x08), "log-append-time");
        assertInvalid(plain().putShort(Batch.ATTRIBUTES, (short) 0x40), "0x40");
        assertInvalid(plain().putShort(Batch.ATTRIBUTES, (short) 0x05), "codec 5");
    }

    @Test
    void producerFieldsCountOnlyWithAProducerId() {
        assertInvalid(plain().putLong(Batch.PRODUCER_ID, -2), "producer id -2");
        assertInvalid(plain().putLong(Batch.PRODUCER_ID, 1).putInt(Batch.BASE_SEQUENCE, 0), "epoch -1");
        assertInvalid(plain().putLong(Batch.PRODUCER_ID, 1).putShort(Batch.PRODUCER_EPOCH, (short) 0), "sequence -1");
        assertThat(BatchValidator.validate(Sample.mended(plain().putInt(Batch.BASE_SEQUENCE, 0)), LIMIT)
                        .isOk())
                .isTrue();
    }

    @Test
    void countsAndOffsetsMustMatchTheRecords() {
        assertInvalid(plain().putInt(Batch.RECORD_COUNT, 0), "at least one record");
        assertInvalid(plain().putInt(Batch.LAST_OFFSET_DELTA, 9), "last offset delta is 9");
        assertInvalid(plain().putInt(Batch.RECORD_COUNT, 4).putInt(Batch.LAST_OFFSET_DELTA, 3), "it holds 3");
        assertInvalid(plain().putInt(Batch.RECORD_COUNT, 2).putInt(Batch.LAST_OFFSET_DELTA, 1), "it holds more");
        assertInvalid(plain().put(FIRST_RECORD + 3, (byte) 2), "record 0 has offset delta 1");
    }

    @Test
    void lengthsMustFillTheirRecordExactly() {
        assertInvalid(plain().put(FIRST_RECORD, (byte) 126), "its length is 63");
        assertInvalid(
                plain().put(FIRST_RECORD, (byte) (plain().get(FIRST_RECORD) + 2)), "1 bytes follow its last field");
        assertInvalid(plain().put(FIRST_RECORD + 4, (byte) 40), "key's length is 20");
        assertInvalid(plain().put(FIRST_RECORD + 4, (byte) 3), "key's length is -2");
    }

    @ParameterizedTest
    @EnumSource
    @Tag("B10")
    void anUnsetMaxTimestampIsTakenFromTheRecords(Codec codec) {
        ByteBuffer unset = Sample.mended(batch(codec).bytes().putLong(Batch.MAX_TIMESTAMP, -1));

        for (ByteBuffer bytes : List.of(unset.asReadOnlyBuffer(), unset)) {
            Batch batch = BatchValidator.validate(bytes, LIMIT).value();
            assertThat(batch.maxTimestamp()).isEqualTo(9);
            assertThat(batch.isIntact()).isTrue();
        }
        assertThat(unset).isEqualTo(batch(codec).bytes());
    }

    @ParameterizedTest
    @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void aBodyThatDoesNotDecompressIsCorrupt(Codec codec) {
        byte[] body = Sample.bodyOf(batch(codec));
        assertRefused(
                Sample.withBody(batch(codec), codec, Arrays.copyOf(body, body.length - 1)),
                CORRUPT_BATCH,
                "as " + codec);
        assertRefused(
                Sample.withBody(batch(codec), codec, "not compressed at all".getBytes(UTF_8)),
                CORRUPT_BATCH,
                "as " + codec);
    }

    @ParameterizedTest
    @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void decompressionStopsAtItsLimit(Codec codec) {
        Batch huge = new BatchBuilder()
                .append(0, null, new byte[Codec.MAX_DECOMPRESSED_BYTES])
                .build(codec);

        Failure failure =
                BatchValidator.validate(huge.bytes(), Integer.MAX_VALUE).failure();

        assertThat(failure.code()).isEqualTo(BATCH_TOO_LARGE);
        assertThat(failure.message()).contains("decompresses to more than");
    }

    @Test
    void gzipIsOneMemberWithNothingAfterIt() {
        byte[] member = Sample.bodyOf(batch(Codec.GZIP));
        var empty = new ByteSink(0);
        Codec.GZIP.compress(ByteBuffer.allocate(0), Codec.GZIP.defaultLevel(), empty);
        var many = new ByteSink(0);
        many.write(member);
        IntStream.range(0, 50_000).forEach(i -> many.write(empty.written()));

        assertUndecodable(Codec.GZIP, many.copy(), "bytes follow");
        assertUndecodable(Codec.GZIP, Arrays.copyOf(member, member.length + 1), "bytes follow");
    }

    @Test
    void aGzipHeaderMayHaveEveryOptionalField() {
        byte[] member = Sample.bodyOf(batch(Codec.GZIP));
        var body = new ByteSink(0);
        body.write(new byte[] {0x1f, (byte) 0x8b, 8, 0x1e, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 'n', 0, 'c', 0});
        var crc = new CRC32();
        crc.update(body.written());
        body.write((int) crc.getValue());
        body.write((int) crc.getValue() >> 8);
        body.write(member, 10, member.length - 10);
        byte[] bytes = body.copy();

        assertThat(BatchValidator.validate(Sample.withBody(batch(Codec.GZIP), Codec.GZIP, bytes), LIMIT)
                        .isOk())
                .isTrue();
        bytes[14] = 'm';
        assertUndecodable(Codec.GZIP, bytes, "header fails its checksum");
    }

    @Test
    void anEmptyLz4BlockIsRefused() {
        byte[] frame = Sample.bodyOf(batch(Codec.LZ4));
        var body = new ByteSink(0);
        body.write(frame, 0, 7);
        body.write(new byte[] {0, 0, 0, (byte) 0x80});
        body.write(frame, 7, frame.length - 7);
        assertUndecodable(Codec.LZ4, body.copy(), "a block is empty");
    }

    @Test
    void aSnappyHeaderNeedsAVersion() {
        byte[] body = Sample.bodyOf(batch(Codec.SNAPPY));
        body[11] = 0;
        assertUndecodable(Codec.SNAPPY, body, "version");
    }

    @Test
    void aZstdWindowMustBeOneThatConsumersAllow() {
        byte[] records = Sample.bodyOf(batch(Codec.NONE));
        var frame = new ByteSink(0);
        frame.write(new byte[] {0x28, (byte) 0xb5, 0x2f, (byte) 0xfd, 0, (byte) (17 << 3)});
        frame.write(new byte[] {(byte) (records.length << 3 | 1), (byte) (records.length >> 5), 0});
        frame.write(records);
        byte[] body = frame.copy();

        assertThat(BatchValidator.validate(Sample.withBody(batch(Codec.ZSTD), Codec.ZSTD, body), LIMIT)
                        .isOk())
                .isTrue();
        body[5]++;
        assertUndecodable(Codec.ZSTD, body, "window");
    }

    private static void assertUndecodable(Codec codec, byte[] body, String cause) {
        assertRefused(Sample.withBody(batch(codec), codec, body), CORRUPT_BATCH, cause);
    }

    @Property(tries = 5_000, seed = "3")
    void mutatedBytesAreRefusedOrAreReadable(@ForAll long seed, @ForAll Codec codec) {
        var random = new Random(seed);
        ByteBuffer bytes = Sample.build(
                        Sample.random(random, 30).stream().limit(4).toList(), codec)
                .bytes();
        for (int left = 1 + random.nextInt(3); left > 0; left--) {
            bytes.put(random.nextInt(bytes.limit()), (byte) random.nextInt());
        }
        if (random.nextInt(5) == 0) {
            bytes.limit(random.nextInt(Batch.HEADER_BYTES, bytes.limit()));
        }

        Result<Batch> result = BatchValidator.validate(Sample.mended(bytes), LIMIT);

        if (result.isOk()) {
            assertThat(Sample.read(result.value())).hasSize(result.value().recordCount());
        } else {
            assertThat(result.failure().message()).isNotBlank();
        }
    }

    @ParameterizedTest
    @EnumSource
    void validationAllocatesNothingForARecord(Codec codec) {
        var builder = new BatchBuilder();
        IntStream.range(0, 10_000)
                .forEach(i -> builder.append(i, new byte[8], new byte[30], List.of(new Header("h", null))));
        ByteBuffer heap = builder.build(codec).bytes();
        ByteBuffer direct = ByteBuffer.allocateDirect(heap.limit()).put(heap).flip();
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        BatchValidator.validate(direct, LIMIT);

        long before = threads.getCurrentThreadAllocatedBytes();
        boolean valid = BatchValidator.validate(direct, LIMIT).isOk();
        long allocated = threads.getCurrentThreadAllocatedBytes() - before;

        assertThat(valid).isTrue();
        assertThat(allocated).isLessThan(20_000);
    }
}
