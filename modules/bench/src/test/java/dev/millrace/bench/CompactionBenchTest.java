package dev.millrace.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import dev.millrace.storage.cleaner.CleanerSettings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompactionBenchTest {
    private static final CompactionPlan THREE_KEYS = new CompactionPlan(3, 10, 8, Codec.NONE);

    /** Also the cleaner's one test on real files, where direct I/O refuses anything that is not aligned. */
    @Test
    void compactsMoreKeysThanFitInMemory(@TempDir Path folder) throws IOException {
        var plan = new CompactionPlan(30_001, 16, 50, Codec.NONE);
        var settings = new CleanerSettings(true, Long.MAX_VALUE, 300_000, 0);

        CompactionBench.Report report = new CompactionBench(plan, settings, line -> {}).run(folder);

        assertThat((double) report.bytesAfter() / report.bytesBefore()).isBetween(0.66, 0.68);
    }

    @Test
    void theCheckNoticesARecordThatShouldHaveGone() {
        assertThatThrownBy(() -> new SurvivorCheck(THREE_KEYS).accept(recordAt(0)))
                .hasMessage("Offset 1 should be next, but 0 is");
    }

    @Test
    void theCheckNoticesMissingRecords() {
        var check = new SurvivorCheck(THREE_KEYS);
        check.accept(recordAt(1));
        check.accept(recordAt(3));

        assertThatThrownBy(check::finish).hasMessage("The records from offset 4 on are missing");
    }

    private static Batch recordAt(long offset) {
        var key = new byte[THREE_KEYS.keyBytes()];
        THREE_KEYS.keyAt(offset, key);
        byte[] value = ByteBuffer.allocate(Long.BYTES).putLong(offset).array();
        Batch batch = new BatchBuilder().append(0, key, value).build(Codec.NONE);
        batch.place(offset, 0);
        return batch;
    }
}
