package dev.millrace.storage;

import dev.millrace.proto.storage.SavedLog;
import dev.millrace.records.Batch;

/** Who wrote a log's batches: its leader epochs and its producers. It outlives the batches. */
final class LogLineage {
    private LeaderEpochs leaderEpochs;
    private Producers producers;

    LogLineage(SavedLog saved) {
        leaderEpochs = new LeaderEpochs(saved.getLeaderEpochsList());
        producers = new Producers(saved.getProducersList(), saved.getForgottenProducersEnd());
    }

    LeaderEpochs leaderEpochs() {
        return leaderEpochs;
    }

    Producers producers() {
        return producers;
    }

    /** The batch is being appended to the log, which ends at this offset. */
    void add(Batch batch, long end) {
        if (batch.baseOffset() < end || batch.leaderEpoch() < leaderEpochs.last()) {
            leaderEpochs = LeaderEpochs.NONE; // The batch knows better than what is remembered of deleted ones.
        }
        leaderEpochs = leaderEpochs.plus(batch);
        producers.add(batch);
    }

    void truncate(long end) {
        leaderEpochs = leaderEpochs.truncatedTo(end);
        producers.truncate(end);
    }

    /** Forgets the leader epochs that end by this offset, and no producer. */
    void forgetBefore(long offset) {
        leaderEpochs = leaderEpochs.from(offset);
    }

    LogOrigin originAt(long start) {
        return new LogOrigin(start, leaderEpochs.at(start - 1), producers.before(start));
    }

    void restartAt(LogOrigin origin) {
        leaderEpochs = LeaderEpochs.before(origin);
        producers = Producers.of(origin);
    }

    void saveTo(SavedLog.Builder saved) {
        saved.addAllLeaderEpochs(leaderEpochs.starts());
        producers.saveTo(saved);
    }
}
