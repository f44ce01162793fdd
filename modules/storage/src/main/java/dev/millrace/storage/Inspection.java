package dev.millrace.storage;

import org.jspecify.annotations.Nullable;

/**
 * What a check of a stretch of a segment found.
 *
 * @param flaw the first, at which the check ended
 * @param next where a further check can start: past the flaw, if there is one
 */
record Inspection(@Nullable Flaw flaw, SegmentIndex.Point next, long checkedBytes, boolean mendedIndex) {}
