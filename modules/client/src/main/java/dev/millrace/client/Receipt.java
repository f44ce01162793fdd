package dev.millrace.client;

/** Where a record was written. */
public record Receipt(TopicPartition partition, long offset) {}
