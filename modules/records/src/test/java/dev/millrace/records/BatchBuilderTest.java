package dev.millrace.records;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class BatchBuilderTest {
    @Property(tries = 150, seed = "1")
    void recordsComeBackFromAnyKindOfMemory(@ForAll long seed, @ForAll Codec codec) {
        List<Sample> samples = Sample.random(new Random(seed), 20_000);
        ByteBuffer heap = Sample.build(samples, codec).bytes();
        ByteBuffer direct = ByteBuffer.allocateDirect(heap.limit() + 3)
                .position(3)
                .put(heap.duplicate())
                .position(3);

        for (ByteBuffer bytes : List.of(heap, direct, heap.asReadOnlyBuffer())) {
            Batch batch = BatchValidator.validate(bytes, Integer.MAX_VALUE).value();
            assertThat(batch.codec()).isEqualTo(codec);
            assertThat(Sample.read(batch)).isEqualTo(samples);
        }
        assertThat(direct.position()).isEqualTo(3);
    }

    @Property(tries = 100, seed = "2")
    void noRecordTakesMoreThanItsEstimate(@ForAll long seed) {
        var builder = new BatchBuilder();
        for (Sample sample : Sample.random(new Random(seed), 20_000)) {
            byte[] key = Sample.array(sample.key());
            byte[] value = Sample.array(sample.value());
            long limit = builder.sizeBytes() + BatchBuilder.maxRecordBytes(key, value, sample.headers());
            assertThat((long) builder.append(sample.timestamp(), key, value, sample.headers())
                            .sizeBytes())
                    .isLessThanOrEqualTo(limit);
        }
    }

    @Test
    void aBatchCanBeStampedAgain() {
        Batch batch =
                new BatchBuilder().append(1, null, null).append(2, null, null).build(Codec.LZ4);
        assertThat(batch.producerId()).isEqualTo(Batch.NO_PRODUCER);

        batch.stamp(7, (short) 0, 40);
        batch.stamp(7, (short) 1, Integer.MAX_VALUE);

        assertThat(batch.isIntact()).isTrue();
        assertThat(batch.producerEpoch()).isEqualTo((short) 1);
        assertThat(batch.nextSequence()).isEqualTo(1);
    }

    @Test
    void aCursorMovesFromBatchToBatchEvenMidway() {
        var cursor = new RecordCursor(new BatchBuilder()
                .append(1, null, new byte[900])
                .append(2, null, null)
                .build(Codec.ZSTD));
        cursor.next();
        Batch second = new BatchBuilder().append(3, null, new byte[] {9}).build(Codec.GZIP);
        second.place(50, 0);

        cursor.open(second);

        assertThat(cursor.next()).isTrue();
        assertThat(cursor.offset()).isEqualTo(50);
        assertThat(cursor.copyValue()).containsExactly(9);
        assertThat(cursor.next()).isFalse();
    }

    @Test
    void anEmptyBatchAndAnUnknownCodecAreRefused() {
        assertThatThrownBy(() -> new BatchBuilder().build(Codec.NONE)).hasMessageContaining("at least one record");
        assertThatThrownBy(() -> Codec.named("brotli")).hasMessageContaining("[none, gzip, snappy, lz4, zstd]");
        assertThat(Codec.named("zstd")).isEqualTo(Codec.ZSTD);
    }
}
