/** Where a group reads on: its commits, and the partitions that were added under it. On the loop. */
@NullMarked
package dev.millrace.coordinator.offsets;

import org.jspecify.annotations.NullMarked;
