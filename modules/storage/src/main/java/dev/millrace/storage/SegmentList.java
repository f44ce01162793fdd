package dev.millrace.storage;

import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;

/** A log's segments, in offset order. They include what a checkpoint that is under way has yet to write. */
final class SegmentList {
    private final List<Segment> segments = new ArrayList<>();

    void add(Segment segment) {
        segments.add(segment);
    }

    List<Segment> all() {
        return segments;
    }

    long start() {
        return segments.isEmpty() ? 0 : segments.get(0).baseOffset();
    }

    long end() {
        return segments.isEmpty() ? 0 : last().endOffset();
    }

    /** The segment that holds the offset. */
    Segment at(long offset) {
        return segments.get(
                Search.countWhile(segments.size(), i -> segments.get(i).endOffset() <= offset));
    }

    /** Gives each batch its place, in the last segment or in new ones, and returns what is to be written. */
    List<SegmentWrite> extend(List<CachedBatch> batches, long segmentBytes, LongFunction<Segment> newSegmentAt) {
        var writes = new ArrayList<SegmentWrite>();
        for (List<CachedBatch> rest = batches; !rest.isEmpty(); ) {
            int count =
                    segments.isEmpty() || last().sealed() ? 0 : countWithin(rest, segmentBytes - last().lengthBytes());
            if (count == 0) {
                segments.add(newSegmentAt.apply(rest.get(0).baseOffset()));
                count = Math.max(1, countWithin(rest, segmentBytes));
            }
            var write = new SegmentWrite(last(), rest.subList(0, count));
            writes.add(write);
            segments.set(segments.size() - 1, last().plus(write.batches()));
            rest = batches.subList(batches.size() - rest.size() + count, batches.size());
        }
        return writes;
    }

    /** Makes sure that the segment grows no more. */
    void seal(Segment segment) {
        if (!segments.isEmpty() && last().isSameFileAs(segment)) {
            segments.set(segments.size() - 1, last().sealedUp());
        }
    }

    /** Cuts the segment that holds the new end to {@code kept}, and returns the segments that go altogether. */
    List<Segment> truncateTo(Segment kept) {
        int whole = Search.countWhile(segments.size(), i -> segments.get(i).baseOffset() < kept.baseOffset());
        if (kept.lengthBytes() > 0) {
            segments.set(whole++, kept);
        }
        List<Segment> rest = segments.subList(whole, segments.size());
        List<Segment> dropped = List.copyOf(rest);
        rest.clear();
        return dropped;
    }

    private Segment last() {
        return segments.get(segments.size() - 1);
    }

    private static int countWithin(List<CachedBatch> batches, long bytes) {
        long origin = batches.get(0).bytesBefore();
        return Search.countWhile(batches.size(), i -> batches.get(i).bytesThrough() - origin <= bytes);
    }
}
