/**
 * The active controller, which runs on the Raft leader's loop. The classes named for decisions, with {@code Election},
 * {@code LogComparison} and {@code Placement}, do no I/O and know no time: they add records to a {@code Draft}, which the {@code Ledger}
 * proposes.
 */
@NullMarked
package dev.millrace.metadata.controller;

import org.jspecify.annotations.NullMarked;
