package dev.millrace.storage.cleaner;

/** What swaps have achieved: the segments that were written again, and the records removed, by reason. */
record Gain(int segments, long bytesBefore, long bytesAfter, long superseded, long tombstones, long keyless) {
    static final Gain NONE = new Gain(0, 0, 0, 0, 0, 0);

    Gain plus(Gain other) {
        return new Gain(
                segments + other.segments,
                bytesBefore + other.bytesBefore,
                bytesAfter + other.bytesAfter,
                superseded + other.superseded,
                tombstones + other.tombstones,
                keyless + other.keyless);
    }
}
