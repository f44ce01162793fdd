package dev.millrace.chaos.sim;

import io.micrometer.core.instrument.Meter;

/** What runs are meant to reach besides faults. Most are counted by a meter of the nodes. */
public enum RarePath {
    CHECKPOINT("millrace.storage.checkpoint"),
    JOURNAL_WRAP,
    SEGMENT_ROLL,
    REFUSED_WRITE,
    DISK_FULL_REFUSAL,
    WRITE_OF_UNKNOWN_OUTCOME,
    ELIGIBLE_ELECTION("millrace.controller.elections", "reason", "eligible"),
    HIGHEST_LOG_ELECTION("millrace.controller.elections", "reason", "highest_log"),
    UNCLEAN_ELECTION("millrace.controller.elections", "reason", "unclean"),
    PREFERRED_ELECTION("millrace.controller.elections", "reason", "preferred"),
    SEGMENT_REPAIR("millrace.storage.damage.repaired"),
    COMPACTED_SEGMENT_REPAIR("millrace.storage.damage.repaired", "in", "replacement"),
    SNAPSHOT_INSTALLATION("millrace.raft.snapshots.installed"),
    RAFT_FILE_REPAIR("millrace.raft.copies.mended"),
    VOTER_SWAP("millrace.raft.voters.swapped"),
    PROGRESS_WITH_NODES_BROKEN,

    OFFSET_COMMIT("millrace.group.commits"),
    COMMIT_OF_UNKNOWN_OUTCOME,
    STALE_COMMIT_REFUSED,
    COMMIT_FROM_OUTSIDE,
    COMMITS_WITH_NODES_BROKEN,
    MEMBER_LEFT,
    MEMBER_CRASHED,
    MEMBER_FROZE,
    MEMBERSHIP_RESUMED,
    INSTANCE_IN_USE,
    PARTITIONS_REVOKED,
    COOPERATIVE_REVOCATION,
    PARTITIONS_LOST,
    MIXED_GROUP,
    TOPIC_MADE_AGAIN,
    ADDED_PARTITION_READ_FROM_START,
    STORE_FAILURE("millrace.tables.store.failures"),
    CLEANUP_ALTERED,
    RECORDS_DELETED,
    RETENTION("millrace.broker.start.moves", "cause", "retention"),
    RESTART_AT_THE_LEADERS_START("millrace.broker.restarts", "cause", "behind"),
    REBUILD_AFTER_OUTSTAYING("millrace.broker.restarts", "cause", "outstayed"),
    SEGMENT_SWAP("millrace.cleaner.swaps"),
    CRASH_DURING_A_SWAP,
    CLEANING_ABANDONED("millrace.cleaner.passes", "outcome", "abandoned"),
    KEY_MAP_OVERFLOW("millrace.cleaner.overflows"),
    TOMBSTONE_REMOVAL("millrace.cleaner.removed", "kind", "tombstone"),
    IDLE_LOG_EMPTIED,
    IDLE_LOG_COMPACTED;

    private final String meter;
    private final String tag;
    private final String value;

    RarePath() {
        this("");
    }

    RarePath(String meter) {
        this(meter, "", "");
    }

    RarePath(String meter, String tag, String value) {
        this.meter = meter;
        this.tag = tag;
        this.value = value;
    }

    boolean isCountedBy(Meter.Id id) {
        return id.getName().equals(meter) && (tag.isEmpty() || value.equals(id.getTag(tag)));
    }
}
