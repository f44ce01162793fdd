package dev.millrace.bench;

import dev.millrace.client.Consumer;
import dev.millrace.client.Millrace;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.LongConsumer;

/** Finds records at random places of a log, one at a time: by their offsets, and by their times. */
final class LookupTrial {
    private final TestStand stand;
    private final Archive archive;
    private final SplittableRandom random = new SplittableRandom();

    LookupTrial(TestStand stand, Archive archive) {
        this.stand = stand;
        this.archive = archive;
    }

    HistoryBench.Lookups run(int lookups) {
        int sizeMib = (int) (archive.end() / Archive.RECORDS_PER_MIB);
        stand.say("Timing lookups in " + sizeMib + " MiB");
        Percentiles byOffset;
        try (Millrace client = stand.connectBriefly()) {
            Consumer consumer =
                    client.consumerBuilder().prefetchBytes(1).maxPollRecords(1).build();
            consumer.assign(List.of(archive.partition()));
            byOffset = time(lookups, offset -> {
                consumer.seek(archive.partition(), offset);
                archive.read(consumer, offset);
            });
        }
        return new HistoryBench.Lookups(sizeMib, byOffset, time(lookups, this::findByTime));
    }

    private void findByTime(long offset) {
        long found = archive.findByTime(offset);
        if (found != offset) {
            throw new BenchFailure("The time of offset " + offset + " led to offset " + found);
        }
    }

    /** As many again go first, unmeasured, so that the first size does not pay for compiling the code. */
    private Percentiles time(int lookups, LongConsumer lookup) {
        var latencies = new Latencies();
        for (int i = -lookups; i < lookups; i++) {
            stand.check();
            long offset = random.nextLong(archive.end());
            long startNanos = System.nanoTime();
            lookup.accept(offset);
            if (i >= 0) {
                latencies.record(System.nanoTime() - startNanos);
            }
        }
        return latencies.takeInterval(true);
    }
}
