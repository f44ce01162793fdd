package dev.millrace.coordinator.shard;

import dev.millrace.coordinator.group.Group;
import dev.millrace.coordinator.stored.Baseline;
import dev.millrace.coordinator.stored.Callbacks;
import dev.millrace.coordinator.stored.GroupRecords;
import dev.millrace.coordinator.stored.LongWrite;
import dev.millrace.coordinator.stored.Pages;
import dev.millrace.coordinator.stored.StoredOffset;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.Failure;
import dev.millrace.runtime.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes what one group no longer needs: offsets that have expired or whose topic is gone, and the group itself if
 * nothing is left. It holds up no call. What it has read may be stale by the time that it decides, so it hears of the
 * group's writes: it spares a topic with a fresh commit, and gives up if the group's subscriptions change.
 */
final class Sweep {
    private static final Logger LOG = LoggerFactory.getLogger(Sweep.class);

    /** It rests a millisecond for this many offsets. */
    private static final int OFFSETS_PER_MS = 50;

    private final Shard shard;
    private final Parts parts;
    private final SweepClock clock;
    private final String name;
    private final Runnable onEnd;
    private final Map<UUID, Long> usedMsByTopic = new HashMap<>();
    private final Set<String> freshTopics = new HashSet<>();
    private final Set<UUID> topicsWithOffsets = new HashSet<>();
    private long emptiedMs;
    private int deletedOffsets;
    private boolean stale;

    Sweep(Shard shard, Parts parts, SweepClock clock, String name, Runnable onEnd) {
        this.shard = shard;
        this.parts = parts;
        this.clock = clock;
        this.name = name;
        this.onEnd = onEnd;
    }

    void start() {
        stale = shard.isHeld(name);
        Directory.find(shard, name, Callbacks.split(this::giveUp, emptied -> {
            emptiedMs = emptied.timeMs();
            Pages.readAll(shard.table(), Baseline.prefix(name), Baseline::read, this::giveUp, this::sweepOffsets);
        }));
    }

    void written(String group, List<Entry> entries) {
        if (!group.equals(name)) {
            return;
        }
        for (Entry entry : entries) {
            if (StoredOffset.isKey(entry.key())) {
                freshTopics.add(StoredOffset.topicOf(entry.key()));
            } else if (!GroupRecords.isState(entry.key())) {
                stale = true;
            }
        }
    }

    private void sweepOffsets(List<Baseline> baselines) {
        baselines.forEach(baseline -> usedMsByTopic.merge(baseline.topicId(), baseline.usedMs(), Math::max));
        Pages.read(shard.table(), StoredOffset.prefix(name), this::sweepPage, this::giveUp, () -> finish(baselines));
    }

    private void sweepPage(List<Entry> page, Runnable next) {
        if (!mayDelete()) {
            end();
            return;
        }
        Group.Subscriptions reading = shard.subscriptions(name);
        List<Entry> deletions = new ArrayList<>();
        for (Entry entry : page) {
            StoredOffset stored = StoredOffset.read(entry);
            UUID topicId = stored.partition().topicId();
            if (!freshTopics.contains(stored.topic()) && isObsolete(topicId, stored.committedMs(), reading)) {
                deletions.add(new Entry(entry.key(), null));
            } else {
                topicsWithOffsets.add(topicId);
            }
        }
        if (!deletions.isEmpty()) {
            shard.table().write(deletions, outcome -> {});
            deletedOffsets += deletions.size();
        }
        parts.loop().schedule(page.size() / OFFSETS_PER_MS, next);
    }

    private void finish(List<Baseline> baselines) {
        if (!mayDelete()) {
            end();
        } else if (isDeserted()) {
            Consumer<Boolean> done = shard.holdUntil(name, erased -> {
                if (erased) {
                    LOG.info("Deleted group {}, which has no members and no offsets", Text.quote(name));
                }
                end();
            });
            new Erasure(shard, name, failure -> done.accept(false), () -> done.accept(true)).start();
        } else {
            sweepBaselines(baselines);
        }
    }

    private void sweepBaselines(List<Baseline> baselines) {
        Group.Subscriptions reading = shard.subscriptions(name);
        List<Baseline> obsolete = baselines.stream()
                .filter(baseline -> !topicsWithOffsets.contains(baseline.topicId())
                        && isObsolete(baseline.topicId(), baseline.usedMs(), reading))
                .toList();
        if (obsolete.isEmpty()) {
            end();
            return;
        }
        var deletions = new LongWrite(shard.table());
        for (Baseline baseline : obsolete) {
            shard.forgetTopic(name, baseline.topicId());
            deletions.delete(baseline.key(name));
        }
        deletions.finish(this::giveUp, this::end);
    }

    private boolean isObsolete(UUID topicId, long writtenMs, Group.Subscriptions reading) {
        Topic topic = parts.metadata().image().topic(topicId);
        if (topic == null) {
            return true;
        }
        if (reading.opaque() || reading.topics().contains(topic.name()) || freshTopics.contains(topic.name())) {
            return false;
        }
        long lastUsedMs = Math.max(writtenMs, Math.max(emptiedMs, usedMsByTopic.getOrDefault(topicId, 0L)));
        return isOlderThan(lastUsedMs, parts.settings().offsetsRetentionMs());
    }

    /** A group that has only just emptied may be restarting, and keeps its baselines for now. */
    private boolean isDeserted() {
        return shard.liveGroup(name) == null
                && topicsWithOffsets.isEmpty()
                && freshTopics.isEmpty()
                && isOlderThan(emptiedMs, parts.settings().retentionCheckIntervalMs());
    }

    private boolean isOlderThan(long timeMs, long ageMs) {
        return clock.nowMs() - timeMs >= ageMs;
    }

    private boolean mayDelete() {
        return !stale
                && !shard.isHeld(name)
                && !shard.hasEnded()
                && shard.table().obstacle() == null;
    }

    private void giveUp(Failure why) {
        LOG.debug("Group {} is left for the next sweep: {}", Text.quote(name), why);
        end();
    }

    private void end() {
        if (deletedOffsets > 0) {
            parts.census().expiredOffsets.increment(deletedOffsets);
            LOG.info(
                    "Deleted {} offsets of group {}, which had expired or whose topic is gone",
                    deletedOffsets,
                    Text.quote(name));
        }
        onEnd.run();
    }
}
