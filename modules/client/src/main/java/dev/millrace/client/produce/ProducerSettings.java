package dev.millrace.client.produce;

import dev.millrace.client.Acks;
import dev.millrace.records.Codec;

/** See {@link dev.millrace.client.Producer.Builder}, which checks them. */
public record ProducerSettings(
        Acks acks, Codec codec, int batchBytes, int bufferBytes, long lingerMs, long deliveryTimeoutMs) {}
