/** A partition of an internal topic as a replicated map. On the loop, with the store behind a worker. */
@NullMarked
package dev.millrace.coordinator.table;

import org.jspecify.annotations.NullMarked;
