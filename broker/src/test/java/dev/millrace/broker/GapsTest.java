package dev.millrace.broker;

import static dev.millrace.broker.ScriptedCluster.FIRST;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.BatchFilter;
import dev.millrace.records.Codec;
import dev.millrace.storage.Log;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A reader of a log that a replica has copied from a compacted one. Each record's value is its offset. */
@Tag("B12")
class GapsTest {
    private ScriptedCluster cluster;
    private Log log;

    @BeforeEach
    void follow() throws IOException {
        cluster = new ScriptedCluster(Map.of());
        cluster.isolate(2);
        log = cluster.node(2).log();
    }

    /** Appends a batch of ten offsets, of which these are left. */
    private void write(Long... kept) {
        var builder = new BatchBuilder();
        LongStream.range(log.end(), log.end() + 10)
                .forEach(offset -> builder.append(1, null, Long.toString(offset).getBytes(UTF_8)));
        Batch whole = builder.build(Codec.ZSTD);
        whole.place(log.end(), 0);
        log.append(
                new BatchFilter(1 << 20).filter(whole, record -> List.of(kept).contains(record.offset())));
    }

    private void lead(boolean fromDisk) {
        log.rememberHighWatermark(log.end());
        cluster.elect(2, 2).tell(2);
        for (int i = 0; fromDisk && log.isCached(0); i++) {
            Log other = cluster.node(2).store.log(ScriptedCluster.SECOND);
            Batch ballast = ScriptedCluster.batch("x".repeat(5000));
            ballast.place(i, 1);
            other.append(ballast);
            cluster.sim.runFor(20);
        }
    }

    /** With room for only one batch. */
    private Fetched fetch(long offset) {
        try (Subscription subscription = cluster.node(2).logs().subscribe()) {
            subscription.seek(FIRST, Logs.ANY_LEADER_EPOCH, offset, 1);
            return cluster.poll(subscription, 1, 1, 0).await().get(0);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyAnswerHasTheNextRecordThatIsLeft(boolean fromDisk) {
        write(3L);
        write();
        write();
        write(30L, 31L);
        write(49L);
        lead(fromDisk);

        for (long offset = 0; offset < 50; offset++) {
            assertThat(ScriptedCluster.values(fetch(offset)))
                    .as("from %d", offset)
                    .isEqualTo(offset <= 3 ? List.of("3") : offset <= 31 ? List.of("30", "31") : List.of("49"));
        }
    }

    @Test
    void aGapAtTheEndIsAnsweredWithTheBatchThatEndsIt() {
        write(0L);
        write();
        write();
        lead(false);

        Fetched fetched = fetch(1);

        assertThat(Batch.at(fetched.batches().nioBuffer(), 0).endOffset()).isEqualTo(30);
        assertThat(fetched.nextOffset()).isEqualTo(30);
        assertThat(ScriptedCluster.values(fetched)).isEmpty();
    }

    @Test
    void aVeryLongRunOfEmptyBatchesIsCrossedInSteps() {
        IntStream.range(0, 100).forEach(i -> write());
        write(1000L);
        lead(false);

        Fetched first = fetch(0);

        assertThat(ScriptedCluster.values(first)).isEmpty();
        assertThat(ScriptedCluster.values(fetch(first.nextOffset()))).containsExactly("1000");
    }
}
