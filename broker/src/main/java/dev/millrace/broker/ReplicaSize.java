package dev.millrace.broker;

import dev.millrace.proto.PartitionId;

/**
 * What one replica on this broker holds.
 *
 * @param bytes its batches, stored or soon to be; without indexes
 */
public record ReplicaSize(PartitionId partition, long bytes, long start, long end) {}
