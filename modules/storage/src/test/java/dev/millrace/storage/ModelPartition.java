package dev.millrace.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.PartitionId;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import java.util.List;
import java.util.random.RandomGenerator;

/**
 * Changes one log and its model alike. The first log is never compacted, the second loses its tombstones soon, and
 * the third's never come due.
 */
final class ModelPartition {
    private static final int KEYS = 30;
    private static final long DAY_MS = 86_400_000;

    final int index;
    final PartitionId id;
    private final ModelRun run;
    private final RandomGenerator random;
    private LogPolicy policy;
    private int leaderEpoch;
    private int cuts;

    /** Records are stamped around this, in no order. It lies in the machine's past. */
    private long clockMs;

    ModelPartition(int index, ModelRun run) {
        this.index = index;
        this.id = SimulatedStore.partition(index);
        this.run = run;
        this.random = run.node.sim.random();
        this.clockMs = run.node.machine.loop().wallTimeMs() - DAY_MS;
        this.policy = randomPolicy();
    }

    Log log() {
        return run.node.log(id);
    }

    List<Segment> segments() {
        return ((PartitionLog) log()).segments();
    }

    ModelLog model() {
        return run.history.at(run.history.now(), index);
    }

    boolean mayBeCompacted() {
        return index > 0;
    }

    boolean losesTombstones() {
        return index == 1;
    }

    /** Rises whenever reads that are under way should fail. */
    int cuts() {
        return cuts;
    }

    long randomOffset() {
        return random.nextLong(model().start(), model().end() + 1);
    }

    long randomTimeMs() {
        return clockMs + 200 - random.nextInt(random.nextBoolean() ? 400 : 2_000);
    }

    void append() {
        Log log = log();
        Batch batch = randomBatch();
        long producerId = random.nextInt(3);
        batch.stamp(producerId, (short) 0, model().nextSequenceOf(producerId));
        if (log.checkSequence(batch) instanceof SequenceCheck.Refused refused) {
            // More was cut than the log remembers. The batch is appended all the same, as on a follower.
            assertThat(refused.failure().message()).contains("were lost");
            assertThat(cuts).isPositive();
        } else {
            assertThat(log.checkSequence(batch)).isEqualTo(SequenceCheck.NEXT);
        }
        leaderEpoch += random.nextInt(10) == 0 ? 1 : 0;
        // A log that was restarted may be sent a batch that its start lies in.
        long below = model().batches().isEmpty() ? Math.min(log.end(), random.nextInt(batch.recordCount())) : 0;
        batch.place(log.end() - below, leaderEpoch);
        log.append(batch);
        assertThat(log.checkSequence(batch))
                .isInstanceOfSatisfying(
                        SequenceCheck.Duplicate.class,
                        duplicate -> assertThat(duplicate.baseOffset()).isEqualTo(batch.baseOffset()));
        advance(model().plus(batch));
        run.note(ModelEvent.APPEND_WITHOUT_ROOM, !run.node.store.hasRoom());
    }

    /** As from a leader that has compacted, whose filler may begin below this log's end. */
    void appendFiller() {
        long end = model().end();
        if (mayBeCompacted()) {
            long span = random.nextInt(10) == 0 ? Batch.MAX_SPAN - 5 : 1 + random.nextInt(20);
            long base = Math.max(0, end - random.nextInt(5));
            Batch filler = Batch.filler(base, end + span, leaderEpoch, Batch.NO_TIMESTAMP);
            log().append(filler);
            advance(model().plus(filler.trimmed(end, Long.MAX_VALUE)));
        }
    }

    void truncate() {
        Log log = log();
        ModelLog before = model();
        long asked = log.cleanedEnd() > log.start() && random.nextInt(4) > 0
                ? random.nextLong(log.start(), log.cleanedEnd() + 1)
                : Math.max(0, log.end() - random.nextInt(random.nextBoolean() ? 8 : 60));
        long expected = before.endAfterCutAt(asked);
        run.note(ModelEvent.TRUNCATION_BELOW_THE_CACHE, !log.isCached(expected));
        cuts += expected < before.end() ? 1 : 0;
        advance(before.truncatedTo(expected)); // First, since the process may end inside the call.
        log.truncate(asked);
        if (log.end() < expected && mayBeCompacted()) {
            run.note(ModelEvent.TRUNCATION_INTO_A_FILLER, true);
            assertThat(before.removable())
                    .containsAll(before.recordsBetween(log.end(), expected).stream()
                            .map(ModelRecord::offset)
                            .toList());
            advance(before.truncatedTo(log.end()));
        }
        assertAnswersLikeTheModel();
    }

    void delete() {
        run.node.store.delete(id);
        cuts++;
        advance(ModelLog.EMPTY);
        applyPolicy();
    }

    void deleteBefore() {
        long offset = Math.min(randomOffset(), randomOffset() - random.nextInt(3));
        run.note(
                ModelEvent.START_INSIDE_A_BATCH,
                model().batches().stream()
                        .anyMatch(batch -> batch.baseOffset() < offset && offset < batch.endOffset()));
        moveStart(Math.max(0, offset));
    }

    void retain() {
        Log log = log();
        long nowMs = randomTimeMs() + (random.nextInt(10) == 0 ? 2 * DAY_MS : 0);
        long start = log.retainedFrom(nowMs);
        assertThat(start).isBetween(log.start(), log.highWatermark());
        assertThat(start > log.start()).as("retention is due").isEqualTo(log.retentionDueMs() <= nowMs);
        boolean byTime = policy.retentionMs() != LogPolicy.UNLIMITED;
        if (byTime && nowMs > clockMs + DAY_MS + DAY_MS / 2 && log.highWatermark() == log.end()) {
            assertThat(start).as("an idle log empties").isEqualTo(log.end());
        }
        var removable = model().removable();
        List<ModelRecord> dropped = model().recordsBetween(0, start).stream()
                .filter(each -> !mayBeCompacted() || !removable.contains(each.offset()))
                .toList();
        long youngEnd = dropped.stream()
                .filter(each -> !byTime || each.timestampMs() + policy.retentionMs() > nowMs)
                .mapToLong(each -> each.offset() + 1)
                .reduce(0, Math::max);
        if (youngEnd > 0) {
            long laterBytes = model().contents(youngEnd, Long.MAX_VALUE).stream()
                    .mapToLong(ByteString::size)
                    .sum();
            assertThat(policy.retentionBytes())
                    .as("young records go only for size")
                    .isBetween(0L, laterBytes);
        }
        run.note(youngEnd > 0 ? ModelEvent.RETENTION_BY_SIZE : ModelEvent.RETENTION_BY_TIME, !dropped.isEmpty());
        moveStart(start);
    }

    void restart() {
        long offset = Math.max(0, model().end() + random.nextInt(-50, 50));
        cuts++;
        log().restartAt(new LogOrigin(offset, Log.NO_LEADER_EPOCH, ByteString.EMPTY));
        advance(model().restartedAt(offset));
        assertAnswersLikeTheModel();
    }

    void commit() {
        commitTo(random.nextBoolean() ? model().end() : model().endAfterCutAt(randomOffset()));
    }

    void bound() {
        boundAt(random.nextBoolean() ? log().cleanedEnd() : randomOffset());
    }

    void changePolicy() {
        policy = randomPolicy();
        applyPolicy();
    }

    void applyPolicy() {
        log().setPolicy(policy);
    }

    /** Leaves the cleaner no excuse but the removal bound. */
    void inviteCleaning(long removalBound) {
        policy = LogPolicy.keepingAll(policy.segmentBytes()).withCompaction(compaction(0, 100));
        applyPolicy();
        commitTo(model().end());
        boundAt(removalBound);
    }

    void assertAnswersLikeTheModel() {
        Log log = log();
        ModelLog model = model();
        assertThat(List.of(log.start(), log.end())).containsExactly(model.start(), model.end());
        assertThat(log.highWatermark()).isBetween(log.start(), log.end());
        assertThat(log.cleanedEnd()).isBetween(log.start(), model.committedEnd());
        int asked = random.nextInt(leaderEpoch + 2);
        if (model.start() == 0 || model.endOfLeaderEpoch(asked).end() > model.start()) {
            assertThat(log.endOfLeaderEpoch(asked)).isEqualTo(model.endOfLeaderEpoch(asked));
        } else {
            assertThat(log.endOfLeaderEpoch(asked).end()).isLessThanOrEqualTo(model.start());
        }
        if (model.start() == 0 || model.end() > model.start()) {
            assertThat(log.lastLeaderEpoch())
                    .isEqualTo(model.endOfLeaderEpoch(Integer.MAX_VALUE).leaderEpoch());
        }
    }

    private void moveStart(long offset) {
        log().deleteBefore(offset);
        advance(model().startingAt(offset));
        assertAnswersLikeTheModel();
    }

    private void commitTo(long offset) {
        log().rememberHighWatermark(Math.max(offset, log().highWatermark()));
        advance(model().committedTo(offset));
        assertAnswersLikeTheModel();
    }

    private void boundAt(long offset) {
        log().setRemovalBound(offset);
        advance(model().boundedAt(losesTombstones() ? offset : 0));
    }

    private void advance(ModelLog log) {
        run.history.advance(index, log);
    }

    private Batch randomBatch() {
        int size = random.nextInt(100);
        int valueBytes = random.nextInt(size < 60 ? 100 : size < 95 ? 1_500 : size < 99 ? 8_000 : 120_000);
        clockMs += 10;
        var builder = new BatchBuilder();
        for (int left = random.nextInt(1, 5); left > 0; left--) {
            var value = new byte[valueBytes];
            random.nextBytes(value);
            builder.append(
                    clockMs + random.nextInt(-100, 100),
                    random.nextInt(30) == 0 ? null : ("k" + random.nextInt(KEYS)).getBytes(UTF_8),
                    random.nextInt(5) == 0 ? null : value);
        }
        return builder.build(size % 8 == 0 ? Codec.LZ4 : Codec.NONE);
    }

    private LogPolicy randomPolicy() {
        return LogPolicy.keepingAll(2 << 10 << random.nextInt(5))
                .withSegmentMs(random.nextBoolean() ? Long.MAX_VALUE : 150)
                .withRetention(
                        random.nextBoolean() ? LogPolicy.UNLIMITED : 500,
                        random.nextBoolean() ? LogPolicy.UNLIMITED : 30_000)
                .withCompaction(
                        random.nextInt(6) == 0
                                ? LogPolicy.Compaction.OFF
                                : compaction(random.nextDouble(0.5), random.nextBoolean() ? 100 : Long.MAX_VALUE));
    }

    private LogPolicy.Compaction compaction(double minDirtyRatio, long maxLagMs) {
        return new LogPolicy.Compaction(mayBeCompacted(), minDirtyRatio, 0, maxLagMs, losesTombstones() ? 5 : DAY_MS);
    }
}
