package dev.millrace.chaos.planted;

import java.util.List;

/**
 * A protocol bug, as an edit to the source of the product. When that code changes, the edit must follow it: a
 * test fails unless the right text occurs exactly once.
 */
@SuppressWarnings("ImmutableEnumChecker") // The list of edits is immutable.
enum PlantedBug {
    ACKNOWLEDGE_BEFORE_SYNC(
            "modules/storage", "storage.SyncWaiters", "waiter.sequence() <= journal.durableSequence()", "true"),
    ACKNOWLEDGE_A_BYPASS_BEFORE_ITS_CHECKPOINT(
            "modules/storage", "storage.SyncWaiters", "waiter.checkpoint() <= changes.lastCommitted()", "true"),
    NEVER_SYNC_THE_JOURNAL("modules/storage", "storage.JournalFile", "Disk.Mode.DIRECT_SYNCED", "Disk.Mode.DIRECT"),
    TRUNCATE_TO_THE_HIGH_WATERMARK(
            "broker",
            "broker.Replicas",
            "followers.put(id, follow(",
            "log.truncate(log.highWatermark()); followers.put(id, follow("),
    MATCH_LOGS_BY_LENGTH_ALONE(
            "broker",
            "broker.PushStream",
            "ours.leaderEpoch() == tip.getLeaderEpoch() && tip.getEnd() <= ours.end()",
            "tip.getEnd() <= follower.leader.log().end()"),
    COMMIT_BELOW_THE_MINIMUM_ISR(
            "broker", "broker.Isr", "boolean isUnderMinimum() {", "boolean isUnderMinimum() { if (true) return false;"),
    JOIN_THE_ISR_WHILE_BEHIND(
            "broker",
            "broker.Isr",
            "follower.joining && follower.end >= leader.possiblyCommittedEnd()",
            "isWelcome(follower)"),
    ACKNOWLEDGE_WHEN_DEPOSED(
            "broker",
            "broker.PartitionLeader",
            "resigned = true;",
            "resigned = true; pending.settle(Long.MAX_VALUE, null);"),
    APPEND_A_RETRY_AGAIN(
            "broker",
            "broker.Intake",
            "check instanceof SequenceCheck.Duplicate duplicate",
            "check instanceof SequenceCheck.Duplicate duplicate && false"),
    ELECT_OUTSIDE_THE_ISR(
            "metadata",
            "metadata.controller.Election",
            "first(partition.isr(), DiskHealth.FULL, ELECTION_REASON_IN_SYNC)",
            "first(partition.replicas(), DiskHealth.FULL, ELECTION_REASON_IN_SYNC)"),
    TRUST_A_WIPED_REPLICA(
            "metadata", "metadata.controller.BrokerDecisions", "ReplicaSets::withWiped", "ReplicaSets::withAbsent"),
    FORGET_A_VOTE(
            "raft",
            "raft.RaftCore",
            "state = state.toBuilder().setVote(candidate).build();",
            "state = state.toBuilder().clearVote().build();"),
    VOTE_FOR_A_SHORTER_LOG("raft", "raft.RaftCore", "reaches(tip, log.tip())", "true"),
    COMMIT_METADATA_WITHOUT_A_MAJORITY("raft", "raft.Leader", "ends.length - core.majority()", "ends.length - 1"),
    SERVE_DAMAGED_BATCHES("modules/storage", "storage.Segment", "batch.isIntact()", "true"),
    GRANT_BEFORE_REVOCATION(
            "modules/coordinator",
            "coordinator.consumer.Holding",
            ": Maps.filterKeys(revoking, owned::contains)",
            ": Map.of()"),
    ANSWER_BEFORE_THE_COMMIT(
            "modules/coordinator", "coordinator.table.LedTable", "first.draft.state != Draft.State.COMMITTED", "false"),
    SKIP_AN_ADDED_PARTITION(
            "modules/coordinator", "coordinator.offsets.OffsetFetch", "id.index() >= baseline", "false"),
    DROP_TOMBSTONES_BY_THE_TIMER_ALONE(
            new Edit(
                    "modules/storage",
                    "storage.cleaner.TombstoneRule",
                    "Math.min(log.cleanedEnd(), log.removalBound())",
                    "log.cleanedEnd()"),
            new Edit("modules/storage", "storage.cleaner.Pass", "findings.expiredEnd() <= log.removalBound()", "true")),
    ANSWER_A_DELETION_BEFORE_IT_IS_REPLICATED(
            "broker",
            "broker.LogStart",
            "waiter.everywhere ? everywhere : settled",
            "waiter.everywhere ? synced : settled"),
    KEEP_A_LOG_THAT_OUTSTAYED(
            "broker", "broker.PartitionFollower", "restartAt(LogOrigin.NONE, Restart.OUTSTAYED);", "");

    /** @param className below {@code dev.millrace} */
    record Edit(String module, String className, String right, String wrong) {}

    final List<Edit> edits;

    PlantedBug(String module, String className, String right, String wrong) {
        this(new Edit(module, className, right, wrong));
    }

    PlantedBug(Edit... edits) {
        this.edits = List.of(edits);
    }
}
