package dev.millrace.storage;

import java.io.IOException;

/** A place in a segment where the batch that should be there cannot be read. */
final class Flaw extends IOException {
    private static final long serialVersionUID = 1;

    enum Kind {
        /** The bytes are there, and wrong. */
        CORRUPT,
        /** The file is missing, or ends too soon. */
        ABSENT,
        /** The disk reports an error. */
        UNREADABLE
    }

    private final transient Segment segment;
    private final long offset;
    private final long position;
    private final Kind kind;

    Flaw(Segment segment, long offset, long position, Kind kind, String evidence) {
        super(segment.file() + " is damaged: " + evidence);
        this.segment = segment;
        this.offset = offset;
        this.position = position;
        this.kind = kind;
    }

    Segment segment() {
        return segment;
    }

    /** The batch's base offset. */
    long offset() {
        return offset;
    }

    long position() {
        return position;
    }

    Kind kind() {
        return kind;
    }

    /** Where a closer look begins. A read error takes a whole block, and so may take earlier batches too. */
    long firstSuspectPosition() {
        return kind == Kind.UNREADABLE ? Sizes.blockFloor(position) : position;
    }

    boolean isAtSamePlaceAs(Flaw other) {
        return position == other.position && segment.isSameFileAs(other.segment);
    }
}
