package dev.millrace.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Acks;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import dev.millrace.service.Lags.Lag;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Partition 0 is led by the node that is asked, and partition 1 by another. */
class LagsTest {
    private static final long HOUR_MS = 3_600_000;

    private final RoutingCluster cluster = new RoutingCluster(1);

    @ParameterizedTest
    @CsvSource({"0, 2, 2, 2", "1, 2, 2, 2", "1, 0, 3, 3", "1, 3, 1, 0", "1, 4, 0, 0", "1, 99, 0, 0"})
    void lagCountsWhatIsKeptFromTheOffsetOn(int index, long offset, long records, long hours) {
        IntStream.of(4, 3, 2, -1).forEach(hoursAgo -> append(index, nowMs() - hoursAgo * HOUR_MS));
        cluster.local(index + 1).start = 1;

        Lag lag = cluster.await(find(index, offset)).value();

        assertThat(lag.end()).isEqualTo(4);
        assertThat(lag.records()).isEqualTo(records);
        assertThat(lag.ageMs()).isBetween(hours * HOUR_MS, hours * (HOUR_MS + 1000));
        cluster.assertNothingIsLeft();
    }

    @Test
    @Tag("B12")
    void lagStartsAtTheFirstRecordThatCompactionHasLeft() {
        Batch filler = Batch.filler(0, 1, 0, Batch.NO_TIMESTAMP);
        append(1, filler);
        append(1, nowMs() - HOUR_MS);
        append(1, filler);

        Lag lag = cluster.await(find(1, 0)).value();

        assertThat(lag.records()).isEqualTo(2);
        assertThat(lag.ageMs()).isBetween(HOUR_MS, HOUR_MS + 1000);
        assertThat(cluster.await(find(1, 2)).value()).isEqualTo(new Lag(3, 0, 0));
    }

    @Test
    void aRecordWithNoTimestampHasNoAge() {
        append(1, -1);

        assertThat(cluster.await(find(1, 0)).value()).isEqualTo(new Lag(1, 1, Lags.NO_AGE));
    }

    @Test
    void aLeaderThatIsAwayHoldsUpNoOtherPartition() {
        append(2, nowMs());
        cluster.machine(2).kill();

        var lost = find(1, 0);
        var others = IntStream.range(0, 10_000).mapToObj(i -> find(2, 0)).toList();

        assertThat(others).allMatch(lag -> cluster.await(lag).value().records() == 1);
        assertThat(lost).isNotDone();
        assertThat(cluster.await(lost).failure().code()).isEqualTo(ErrorCode.LEADER_NOT_AVAILABLE);
    }

    private long nowMs() {
        return cluster.machine(1).loop().wallTimeMs();
    }

    private void append(int index, long timestampMs) {
        append(index, new BatchBuilder().append(timestampMs, null, null).build(Codec.NONE));
    }

    private void append(int index, Batch batch) {
        cluster.local(index + 1).append(RoutingCluster.partition(index), batch.bytes(), Acks.ALL, 0, outcome -> {});
    }

    private CompletableFuture<Result<Lag>> find(int index, long offset) {
        var lag = new CompletableFuture<Result<Lag>>();
        cluster.onEntry(() -> cluster.entry().findLag(RoutingCluster.partition(index), offset, 5000, lag::complete));
        return lag;
    }
}
