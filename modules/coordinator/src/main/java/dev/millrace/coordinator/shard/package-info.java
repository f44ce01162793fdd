/** The groups of the partitions that this node leads: their loading, their calls and their expiry. On the loop. */
@NullMarked
package dev.millrace.coordinator.shard;

import org.jspecify.annotations.NullMarked;
