package dev.millrace.client.internal.produce;

import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import java.util.concurrent.atomic.AtomicInteger;

/** Compresses one topic's batches, and stops trying for a while when that does not pay. Any thread. */
final class Compressor {
    /** Below this, a codec's framing takes most of what it could save. */
    private static final int LEAST_BYTES = 512;

    private static final int BATCHES_SKIPPED_AFTER_A_MISS = 31;

    private final Codec codec;
    private final AtomicInteger toSkip = new AtomicInteger();

    Compressor(Codec codec) {
        this.codec = codec;
    }

    Batch build(BatchBuilder builder) {
        int plainBytes = builder.sizeBytes();
        if (codec != Codec.NONE
                && plainBytes >= LEAST_BYTES
                && toSkip.getAndUpdate(left -> Math.max(left - 1, 0)) == 0) {
            Batch compressed = builder.build(codec);
            if (compressed.sizeBytes() <= plainBytes - plainBytes / 8) {
                return compressed;
            }
            toSkip.set(BATCHES_SKIPPED_AFTER_A_MISS);
        }
        return builder.build(Codec.NONE);
    }
}
