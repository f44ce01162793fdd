/**
 * The logs of one data folder: a shared journal makes appends durable, segments keep them, and a tail cache serves the
 * recent ones. State belongs to the node's loop; files are touched only on workers, and during recovery.
 */
@NullMarked
package dev.millrace.storage;

import org.jspecify.annotations.NullMarked;
