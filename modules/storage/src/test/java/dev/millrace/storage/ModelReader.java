package dev.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/** Looks up one log by offset and by time, while it changes, and holds the answers against the model. */
record ModelReader(ModelRun run, ModelPartition partition, RandomGenerator random) {
    void read() {
        Log log = partition.log();
        long offset = partition.randomOffset();
        long end = random.nextLong(offset, log.end() + 1);
        int maxBytes = random.nextInt(20_000);
        List<ByteString> all = offset == end ? List.of() : partition.model().contents(offset, end);
        boolean isExact = !partition.mayBeCompacted();
        boolean cached = log.isCached(offset);
        if (cached && isExact) {
            assertThat(log.cachedBytes(offset, end)).isEqualTo(sizeOf(all));
        }
        run.note(ModelEvent.STORED_READ, !cached);
        var got = new ArrayList<ByteString>();
        TestBatches.read(log, offset, end, maxBytes, got, unlessOvertaken(next -> {
            assertThat(new ModelComparison(partition.model(), !isExact).objectionToRead(offset, got))
                    .isEmpty();
            assertThat(got.size() <= 1 || sizeOf(got) <= maxBytes).isTrue();
            if (isExact || end == partition.model().end()) {
                assertThat(got.isEmpty()).as("nothing was read").isEqualTo(all.isEmpty());
            }
            if (cached && isExact && got.size() < all.size()) {
                assertThat(sizeOf(all.subList(0, got.size() + 1))).isGreaterThan(maxBytes);
            }
            List<Batch> batches = TestBatches.batchesOf(got);
            assertThat(next)
                    .isEqualTo(
                            got.isEmpty() ? offset : batches.get(got.size() - 1).endOffset());
        }));
    }

    void findByTime() {
        long end = random.nextBoolean() ? partition.model().end() : partition.randomOffset();
        long timeMs = partition.randomTimeMs();
        List<ModelRecord> records = partition.model().recordsBetween(0, end);
        partition
                .log()
                .findByTime(
                        timeMs,
                        end,
                        unlessOvertaken(found ->
                                assertThat(found).isEqualTo(firstAtOrAfter(timeMs, certainOr(found, records)))));
        partition
                .log()
                .findLatestTime(
                        end, unlessOvertaken(found -> assertThat(found).isEqualTo(latest(certainOr(found, records)))));
    }

    /** While nothing changes the log, and it is known which records it holds. */
    void findByTimeAmong(List<ModelRecord> held) {
        Log log = partition.log();
        long timeMs = partition.randomTimeMs();
        Result<Optional<TimedOffset>> first = run.node.await(done -> log.findByTime(timeMs, log.end(), done));
        assertThat(first.value()).isEqualTo(firstAtOrAfter(timeMs, held));
        Result<Optional<TimedOffset>> latest = run.node.await(done -> log.findLatestTime(log.end(), done));
        assertThat(latest.value()).isEqualTo(latest(held));
    }

    /** The records that cannot have gone by now, and the one that was found. */
    private List<ModelRecord> certainOr(Optional<TimedOffset> found, List<ModelRecord> records) {
        ModelLog now = partition.model();
        Set<Long> removable = partition.mayBeCompacted() ? now.removable() : Set.of();
        return records.stream()
                .filter(each -> found.equals(Optional.of(each.timed()))
                        || (each.offset() >= now.start() && !removable.contains(each.offset())))
                .toList();
    }

    /** A cut must fail the read, and a new start may fail it or repeat it. Compaction must do neither. */
    private <T> Consumer<Result<T>> unlessOvertaken(Consumer<T> check) {
        int cuts = partition.cuts();
        long start = partition.model().start();
        Runnable onAnswered = run.expectCallback();
        return result -> {
            onAnswered.run();
            if (partition.cuts() != cuts) {
                run.note(ModelEvent.READ_OVERTAKEN_BY_A_CUT, true);
                assertThat(!result.isOk() || partition.model().start() != start).isTrue();
            } else if (result.isOk() || partition.model().start() == start) {
                check.accept(result.value());
            }
        };
    }

    private static Optional<TimedOffset> firstAtOrAfter(long timeMs, List<ModelRecord> records) {
        return records.stream()
                .filter(each -> each.timestampMs() >= timeMs)
                .map(ModelRecord::timed)
                .findFirst();
    }

    private static Optional<TimedOffset> latest(List<ModelRecord> records) {
        return records.stream()
                .reduce((best, each) -> each.timestampMs() > best.timestampMs() ? each : best)
                .map(ModelRecord::timed);
    }

    private static long sizeOf(List<ByteString> batches) {
        return batches.stream().mapToLong(ByteString::size).sum();
    }
}
