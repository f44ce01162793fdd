package dev.millrace.metadata.controller;

import java.util.Comparator;

/**
 * What a replica has said of its copy of a leaderless partition.
 *
 * @param committed how far it knows the log to be committed
 * @param ageMs how long ago it first said so
 */
record LogReport(Tip tip, Tip committed, long start, long ageMs) {
    /** A point in a log, with the leader epoch of the batch before it. */
    record Tip(int lastLeaderEpoch, long end) {
        static final Comparator<Tip> HEIGHT =
                Comparator.comparingInt(Tip::lastLeaderEpoch).thenComparingLong(Tip::end);

        /** False if a log that ends here cannot hold all that comes before the other point. */
        boolean mayReach(Tip other) {
            return lastLeaderEpoch >= other.lastLeaderEpoch && end >= other.end;
        }
    }
}
