package dev.millrace.records;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.proto.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class BatchFilterTest {
    private static final long HORIZON = 1_800_000_000_000L;
    private static final byte[] KEY = {1};

    private final BatchFilter filter = new BatchFilter(8 << 20);

    private static RecordBatch forKafka(Batch batch) {
        RecordBatch read = MemoryRecords.readableRecords(batch.bytes()).firstBatch();
        read.ensureValid();
        return read;
    }

    private static List<Record> recordsOf(Batch batch) {
        List<Record> records = new ArrayList<>();
        forKafka(batch).forEach(records::add);
        return records;
    }

    private static Batch tombstones(int count) {
        var builder = new BatchBuilder();
        IntStream.range(0, count).forEach(i -> builder.append(5, KEY, null));
        return builder.build(Codec.NONE);
    }

    @Property(tries = 150, seed = "12")
    @net.jqwik.api.Tag("B9")
    void kafkaReadsWhatStaysAsItWasWritten(@ForAll long seed, @ForAll Codec codec) {
        var random = new Random(seed);
        Batch whole = Sample.build(Sample.random(random, 10_000), codec);
        whole.stamp(7, (short) 1, 40);
        whole.place(1_000, 3);
        List<Record> expected = recordsOf(whole);
        Batch batch = whole;

        for (int pass = 0; pass < 3; pass++) {
            long chosen = random.nextLong();
            batch = filter.filter(batch, HORIZON + pass, record -> (chosen >> record.offset() & 1) != 0)
                    .copy();
            expected.removeIf(record -> (chosen >> record.offset() & 1) == 0);

            assertThat(BatchValidator.validateStored(batch.bytes()).isOk()).isTrue();
            assertThat(recordsOf(batch))
                    .map(Record::offset, Record::sequence, Record::timestamp, Record::key, Record::value)
                    .containsExactlyElementsOf(expected.stream()
                            .map(r -> tuple(r.offset(), r.sequence(), r.timestamp(), r.key(), r.value()))
                            .toList());
            assertThat(recordsOf(batch))
                    .map(record -> List.of(record.headers()))
                    .isEqualTo(expected.stream().map(r -> List.of(r.headers())).toList());
            assertThat(batch.codec()).isEqualTo(expected.isEmpty() ? Codec.NONE : codec);
            assertThat(List.of(batch.baseOffset(), batch.endOffset(), batch.producerId()))
                    .containsExactly(1_000L, whole.endOffset(), 7L);
            assertThat(List.of(batch.leaderEpoch(), batch.nextSequence())).containsExactly(3, whole.nextSequence());
        }
    }

    @Test
    @Tag("A30")
    void theFirstHorizonIsTheOneThatStays() {
        Batch marked = filter.filter(tombstones(3), HORIZON, record -> true).copy();
        Batch again = filter.filter(marked, HORIZON + 1, record -> record.offset() > 0);

        assertThat(again.deleteHorizon()).isEqualTo(HORIZON);
        assertThat(forKafka(again).deleteHorizonMs()).hasValue(HORIZON);
        assertThat(recordsOf(again)).map(Record::timestamp).containsExactly(5L, 5L);
    }

    @Test
    void aBatchThatLosesNothingAndHasNoTombstoneIsNotRewritten() {
        Batch batch =
                new BatchBuilder().append(1, KEY, KEY).append(2, null, null).build(Codec.LZ4);

        assertThat(filter.filter(batch, HORIZON, record -> true)).isSameAs(batch);
    }

    @Test
    void aBatchWithNoRoomForAHorizonStillLosesItsRecords() {
        Batch full = tombstones(50);

        Batch filtered = new BatchFilter(full.sizeBytes()).filter(full, HORIZON, record -> record.offset() > 0);

        assertThat(filtered.recordCount()).isEqualTo(49);
        assertThat(filtered.hasDeleteHorizon()).isFalse();
    }

    @Test
    void aFillerCoversItsOffsetsAndCanBeTrimmed() {
        Batch widest = Batch.filler(10, 10L + Batch.MAX_SPAN, 4, 99);
        Batch trimmed = widest.trimmed(20, 30);

        assertThat(forKafka(widest).nextOffset()).isEqualTo(widest.endOffset()).isEqualTo(10L + Batch.MAX_SPAN);
        assertThat(trimmed.bytes()).isEqualTo(Batch.filler(20, 30, 4, 99).bytes());
        assertThat(recordsOf(trimmed)).isEmpty();
        assertThatIllegalArgumentException().isThrownBy(() -> Batch.filler(10, 11L + Batch.MAX_SPAN, 4, 99));
    }

    @Test
    void whatCompactionMakesIsStoredButNotTakenFromAClient() {
        for (Batch batch : List.of(
                Batch.filler(0, 5, 0, Batch.NO_TIMESTAMP),
                filter.filter(tombstones(3), record -> record.offset() == 1).copy(),
                filter.filter(tombstones(3), HORIZON, record -> true).copy())) {
            assertThat(BatchValidator.validateStored(batch.bytes()).isOk()).isTrue();
            assertThat(BatchValidator.validate(batch.bytes(), 1_000).failure().code())
                    .isEqualTo(ErrorCode.INVALID_BATCH);
        }
    }

    @Test
    void aStoredRecordPastTheLastOffsetIsRefused() {
        Batch batch = filter.filter(tombstones(3), record -> record.offset() == 2);

        assertThat(BatchValidator.validateStored(Sample.mended(batch.bytes().putInt(Batch.LAST_OFFSET_DELTA, 1)))
                        .failure()
                        .message())
                .contains("offset delta 2");
    }
}
