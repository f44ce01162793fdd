package dev.millrace.client.internal.produce;

import dev.millrace.client.Acks;
import dev.millrace.records.Codec;

/** See {@link dev.millrace.client.Producer.Builder}, which checks them. */
public record ProducerSettings(
        Acks acks, Codec codec, int batchBytes, int bufferBytes, long lingerMs, long deliveryTimeoutMs) {
    /** Whatever a topic allows, a batch has to fit in a request, and nodes take those up to 32 MiB. */
    public static final int MAX_BATCH_BYTES = 31 << 20;
}
