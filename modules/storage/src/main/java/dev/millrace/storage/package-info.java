/**
 * The logs of one data folder: a shared journal makes appends durable, segments keep them, and a tail cache serves the
 * recent ones. State belongs to the node's loop; files are touched only on workers, and during recovery.
 *
 * <p>Where to begin: {@code JournaledStore} for the whole, {@code PartitionLog} for one log, {@code Journal} and
 * {@code Checkpointer} for writing, {@code LogReads} for reading, {@code Recovery} for a start, {@code StoredDamage}
 * for repair, and {@code Inspector} for the offline tools.
 */
@NullMarked
package dev.millrace.storage;

import org.jspecify.annotations.NullMarked;
