package dev.millrace.client;

import java.util.Objects;

/**
 * A place in a partition, as a group stores it.
 *
 * @param offset of the next record to read: one more than that of the last one processed
 * @param leaderEpoch of the record before it, or {@link #NO_LEADER_EPOCH}. With it, whoever reads on from here finds out
 *     if an unclean election has lost that record
 * @param metadata the committer's own text, empty for none; a cluster takes up to 4,096 bytes by default
 */
public record CommittedOffset(long offset, int leaderEpoch, String metadata) {
    /** In place of a leader epoch that is not known. */
    public static final int NO_LEADER_EPOCH = -1;

    /** @throws IllegalArgumentException if the offset is negative, or the leader epoch is below -1 */
    public CommittedOffset {
        Arguments.atLeast("the offset", offset, 0);
        Arguments.atLeast("the leader epoch", leaderEpoch, NO_LEADER_EPOCH);
        Objects.requireNonNull(metadata, "metadata");
    }

    /** The place to commit once this record is processed. */
    public static CommittedOffset after(StoredRecord record) {
        return new CommittedOffset(record.offset() + 1, record.leaderEpoch(), "");
    }

    /** The place at which the record with this offset is the next to be read. */
    public static CommittedOffset at(long offset) {
        return new CommittedOffset(offset, NO_LEADER_EPOCH, "");
    }

    /** The same place with other metadata. */
    public CommittedOffset withMetadata(String text) {
        return new CommittedOffset(offset, leaderEpoch, text);
    }
}
