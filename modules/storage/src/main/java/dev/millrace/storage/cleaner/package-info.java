/**
 * Compaction: of the records with one key, only the last stays. {@link dev.millrace.storage.cleaner.Cleaner} chooses
 * logs and swaps segments on the node's loop; a pass reads and writes files on the cleaner's worker, a short step at a
 * time.
 */
@NullMarked
package dev.millrace.storage.cleaner;

import org.jspecify.annotations.NullMarked;
