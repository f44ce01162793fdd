package dev.millrace.client;

/**
 * Where a record was written. Only with {@link Acks#ALL} is it sure to stay there.
 *
 * @param partition the one that was named or chosen
 * @param offset the record's own
 */
public record Receipt(TopicPartition partition, long offset) {}
