package dev.millrace.storage;

import java.io.IOException;
import java.util.List;

/** A checkpoint has committed nothing, because the ends of these segments are missing or cannot be read. */
final class CannotGrowException extends IOException {
    private static final long serialVersionUID = 1;

    private final transient List<Segment> segments;

    CannotGrowException(List<Segment> segments) {
        super(segments.size() + " segments cannot grow");
        this.segments = segments;
    }

    /** Each as it is without the batches that it could not take. */
    List<Segment> segments() {
        return segments;
    }
}
