package dev.millrace.storage;

/**
 * What a log must own up to once it holds other replicas' batches, which may be more cleaned than its own, or less.
 *
 * @param cleanedEnd from here on, records may supersede ones that the copies hold
 * @param purgedEnd from here on, tombstones may have deleted values that the copies hold
 * @param removalBound below this, the copies may lack tombstones
 */
record Blend(long cleanedEnd, long purgedEnd, long removalBound) {
    static final Blend NONE = new Blend(Long.MAX_VALUE, Long.MAX_VALUE, 0);

    /** With a copy of these offsets too. */
    Blend plus(Provenance source, long offset, long end) {
        return new Blend(
                Math.min(cleanedEnd, Math.max(offset, source.cleanedEnd())),
                Math.min(purgedEnd, Math.max(offset, source.purgedEnd())),
                Math.max(removalBound, source.removalBound() > offset ? Math.min(end, source.removalBound()) : 0));
    }

    /** Whether no part of the log would hold a value whose tombstone another part has lost. */
    boolean revivesNoKeyIn(Log log) {
        Provenance own = Provenance.of(log);
        return Math.max(removalBound, own.removalBound()) <= Math.min(purgedEnd, own.purgedEnd());
    }
}
