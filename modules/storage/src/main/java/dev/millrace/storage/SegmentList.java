package dev.millrace.storage;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** A log's segments, in offset order. They include what a checkpoint that is under way has yet to write. */
final class SegmentList {
    private final List<Segment> segments;

    /** The base offsets of those that the manifest lacks, or has otherwise. */
    private final NavigableSet<Long> unsaved = new TreeSet<>();

    private long sizeBytes;
    private @Nullable SegmentTimes times;

    SegmentList(List<Segment> saved) {
        segments = new ArrayList<>(saved);
        sizeBytes = sizeOf(saved);
    }

    static long sizeOf(List<Segment> segments) {
        return segments.stream().mapToLong(Segment::lengthBytes).sum();
    }

    List<Segment> all() {
        return Collections.unmodifiableList(segments);
    }

    boolean isEmpty() {
        return segments.isEmpty();
    }

    long sizeBytes() {
        return sizeBytes;
    }

    Segment last() {
        return segments.get(segments.size() - 1);
    }

    /** The segment that holds the offset. */
    Segment at(long offset) {
        return segments.get(countUpTo(offset));
    }

    /** The first segments, as far as they grow no more and end by this offset. A copy. */
    List<Segment> sealedUpTo(long offset) {
        int sealed = isEmpty() || last().sealed() ? segments.size() : segments.size() - 1;
        return List.copyOf(segments.subList(0, Math.min(sealed, countUpTo(offset))));
    }

    /** It is kept until the list changes. */
    SegmentTimes times() {
        if (times == null) {
            times = new SegmentTimes(segments);
        }
        return times;
    }

    /** Gives each batch its place, in the last segment or in new ones, and returns what is to be written. */
    List<SegmentWrite> extend(List<CachedBatch> batches, Rolling rolling, LongFunction<Segment> newSegmentAt) {
        var writes = new ArrayList<SegmentWrite>();
        for (int placed = 0; placed < batches.size(); ) {
            List<CachedBatch> rest = batches.subList(placed, batches.size());
            int count = placed > 0 || isEmpty() ? 0 : rolling.countTaken(last(), rest);
            Segment target = count > 0 ? last() : newSegmentAt.apply(rest.get(0).baseOffset());
            var write = new SegmentWrite(target, rest.subList(0, count > 0 ? count : rolling.countTaken(target, rest)));
            splice(countUpTo(target.baseOffset()), segments.size(), List.of(write.segmentAfter()));
            writes.add(write);
            placed += write.batches().size();
        }
        return writes;
    }

    /** Makes sure that the segment grows no more. */
    void seal(Segment segment) {
        if (!isEmpty() && last().isSameFileAs(segment) && !last().sealed()) {
            splice(segments.size() - 1, segments.size(), List.of(last().sealedUp()));
        }
    }

    /** Cuts the segment that holds the new end to {@code kept}, and returns the segments that go altogether. */
    List<Segment> truncateTo(Segment kept) {
        boolean stays = kept.lengthBytes() > 0;
        List<Segment> old = splice(countUpTo(kept.baseOffset()), segments.size(), stays ? List.of(kept) : List.of());
        return stays ? old.subList(1, old.size()) : old;
    }

    /** Removes and returns the segments that end by this offset. */
    List<Segment> dropUpTo(long offset) {
        int count = countUpTo(offset);
        return count == 0 ? List.of() : splice(0, count, List.of());
    }

    /** Whether these adjacent segments are all here, as long as they were, and grow no more. */
    boolean holdsSealed(List<Segment> run) {
        int first = countUpTo(run.get(0).baseOffset());
        int end = first + run.size();
        if (end > segments.size() || (end == segments.size() && !last().sealed())) {
            return false;
        }
        for (int i = 0; i < run.size(); i++) {
            Segment held = segments.get(first + i);
            if (!held.isSameFileAs(run.get(i)) || held.endOffset() != run.get(i).endOffset()) {
                return false;
            }
        }
        return true;
    }

    /** The old ones are {@linkplain #holdsSealed held}. */
    void replace(List<Segment> old, List<Segment> replacements) {
        int first = countUpTo(old.get(0).baseOffset());
        splice(first, first + old.size(), replacements);
    }

    /** Those that are new or changed since the last call. */
    List<Segment> takeUnsaved() {
        List<Segment> changed = unsaved.stream().map(this::at).toList();
        unsaved.clear();
        return changed;
    }

    /** Every change goes through here. Returns the segments that were between the two indexes. */
    private List<Segment> splice(int from, int to, List<Segment> replacements) {
        List<Segment> range = segments.subList(from, to);
        List<Segment> old = List.copyOf(range);
        range.clear();
        range.addAll(replacements);
        old.forEach(segment -> unsaved.remove(segment.baseOffset()));
        replacements.forEach(segment -> unsaved.add(segment.baseOffset()));
        sizeBytes += sizeOf(replacements) - sizeOf(old);
        times = null;
        return old;
    }

    /** How many segments end at or before the offset. */
    private int countUpTo(long offset) {
        return Search.countWhile(segments.size(), i -> segments.get(i).endOffset() <= offset);
    }
}
