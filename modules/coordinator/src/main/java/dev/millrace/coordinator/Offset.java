package dev.millrace.coordinator;

/**
 * A group's place in a partition.
 *
 * @param offset of the next record to read
 * @param leaderEpoch of the record before it, or -1
 * @param metadata the committer's own; empty for none
 * @param isGuess it stands for the start of an added partition whose leader did not tell it, and may lie below that
 */
public record Offset(long offset, int leaderEpoch, String metadata, boolean isGuess) {
    /** Where every log begins. */
    public static final Offset GUESSED_START = new Offset(0, -1, "", true);

    public Offset(long offset, int leaderEpoch, String metadata) {
        this(offset, leaderEpoch, metadata, false);
    }
}
