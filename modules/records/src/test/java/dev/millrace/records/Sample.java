package dev.millrace.records;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A record that can be compared. */
record Sample(
        long timestamp, @Nullable ByteBuffer key, @Nullable ByteBuffer value, List<Header> headers) {
    /** Up to 40 records; with {@code maxValueBytes} in the tens of thousands they span several blocks of every codec. */
    static List<Sample> random(Random random, int maxValueBytes) {
        return Stream.generate(() -> new Sample(
                        random.nextInt(4) == 0 ? random.nextLong(Long.MAX_VALUE) : random.nextInt(1_000),
                        wrap(field(random, 20)),
                        wrap(field(random, maxValueBytes)),
                        Stream.generate(() -> new Header("é".repeat(random.nextInt(3)), field(random, 200)))
                                .limit(random.nextInt(3))
                                .toList()))
                .limit(1 + random.nextInt(40))
                .toList();
    }

    /** Null, empty, noise or repetitive. */
    private static byte[] field(Random random, int maxBytes) {
        int kind = random.nextInt(6);
        if (kind == 0) {
            return null;
        }
        var bytes = new byte[kind == 1 ? 0 : random.nextInt(maxBytes)];
        if (kind < 4) {
            random.nextBytes(bytes);
        }
        return bytes;
    }

    static Batch build(List<Sample> samples, Codec codec) {
        var builder = new BatchBuilder();
        samples.forEach(
                sample -> builder.append(sample.timestamp, array(sample.key), array(sample.value), sample.headers));
        return builder.build(codec);
    }

    static List<Sample> read(Batch batch) {
        List<Sample> samples = new ArrayList<>();
        for (var records = new RecordCursor(batch); records.next(); ) {
            assertThat(records.offset()).isEqualTo(batch.baseOffset() + samples.size());
            assertThat(wrap(records.copyKey())).isEqualTo(records.key());
            assertThat(wrap(records.copyValue())).isEqualTo(records.value());
            samples.add(new Sample(records.timestamp(), records.key(), records.value(), records.headers()));
        }
        return samples;
    }

    /** The batch with another body, said to be in this codec, and with its length and checksum put right. */
    static ByteBuffer withBody(Batch batch, Codec codec, byte[] body) {
        ByteBuffer bytes = ByteBuffer.allocate(Batch.HEADER_BYTES + body.length)
                .put(batch.bytes().limit(Batch.HEADER_BYTES))
                .put(body)
                .flip();
        return mended(bytes.putShort(Batch.ATTRIBUTES, (short) codec.id()));
    }

    static ByteBuffer mended(ByteBuffer bytes) {
        bytes.putInt(Batch.LENGTH, bytes.limit() - Batch.PREFIX_BYTES);
        Batch.at(bytes, 0).redoChecksum();
        return bytes;
    }

    static byte[] bodyOf(Batch batch) {
        return array(batch.bytes().position(Batch.HEADER_BYTES));
    }

    static byte[] array(ByteBuffer buffer) {
        if (buffer == null) {
            return null;
        }
        var bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        return bytes;
    }

    private static ByteBuffer wrap(byte[] bytes) {
        return bytes == null ? null : ByteBuffer.wrap(bytes);
    }
}
