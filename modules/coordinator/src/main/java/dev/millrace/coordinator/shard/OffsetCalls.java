package dev.millrace.coordinator.shard;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.Logs;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Offset;
import dev.millrace.coordinator.group.Group;
import dev.millrace.coordinator.offsets.OffsetFetch;
import dev.millrace.coordinator.offsets.UsedTopics;
import dev.millrace.coordinator.stored.Baseline;
import dev.millrace.coordinator.stored.Callbacks;
import dev.millrace.coordinator.stored.GroupRecords;
import dev.millrace.coordinator.stored.LongWrite;
import dev.millrace.coordinator.stored.Pages;
import dev.millrace.coordinator.stored.StoredOffset;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.coordinator.table.Table;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Commits, fetches and deletes offsets, for those who may. */
final class OffsetCalls {
    private final Parts parts;

    OffsetCalls(Parts parts) {
        this.parts = parts;
    }

    void commit(
            Shard shard,
            String name,
            MemberRef member,
            Map<PartitionId, Offset> offsets,
            Consumer<Result<Map<PartitionId, Failure>>> callback) {
        long timeMs = parts.clock().latestMs();
        Map<PartitionId, Failure> refused = new LinkedHashMap<>();
        Map<PartitionId, Entry> commits = new LinkedHashMap<>();
        offsets.forEach((partition, offset) -> whyNoPartition(partition)
                .or(() -> checkMetadata(offset))
                .ifPresentOrElse(failure -> refused.put(partition, failure), () -> {
                    var stored = new StoredOffset(topicOf(partition).name(), partition, offset, timeMs);
                    commits.put(partition, stored.toEntry(name));
                }));
        List<Baseline> baselines = baselinesFor(shard, name, commits.keySet(), timeMs);
        List<Entry> entries = new ArrayList<>(commits.values());
        baselines.forEach(baseline -> entries.add(baseline.toEntry(name)));
        if (!baselines.isEmpty()) {
            entries.add(GroupRecords.known(name)); // The first commit in a topic may be the group's first record.
        }
        Optional<Failure> refusal =
                whyNoCommit(shard, name, member, commits.keySet()).or(() -> whyNoWrite(shard, "the commit", entries));
        if (refusal.isPresent()) {
            callback.accept(refusal.get().asResult());
            return;
        }
        baselines.forEach(shard.hosted(name).topics()::remember);
        shard.write(name, entries, Callbacks.failing(callback), () -> {
            parts.census().commits.increment(commits.size());
            callback.accept(Result.ok(refused));
        });
    }

    void fetch(
            Shard shard,
            String name,
            MemberRef member,
            @Nullable List<PartitionId> partitions,
            Consumer<Result<Map<PartitionId, Offset>>> callback) {
        Optional<Failure> refusal = whyNoFetch(shard, name, member)
                .or(() -> Optional.ofNullable(shard.table().obstacle()));
        if (refusal.isPresent()) {
            callback.accept(refusal.get().asResult());
            return;
        }
        shard.table().confirmLeadership();
        var fetch = new OffsetFetch(parts.loop(), shard.table(), parts.metadata(), parts.logs(), name, callback);
        if (partitions == null) {
            fetch.all();
        } else {
            fetch.of(partitions);
        }
    }

    /** The topics' baselines go too, or an added partition would have an offset still: its start. */
    void delete(
            Shard shard,
            String name,
            List<PartitionId> partitions,
            Consumer<Result<Map<PartitionId, Failure>>> callback) {
        Consumer<Result<List<Baseline>>> onRead = shard.holdUntil(
                name,
                Callbacks.split(
                        Callbacks.failing(callback),
                        baselines -> delete(shard, name, partitions, baselines, callback)));
        Consumer<Failure> onFailure = Callbacks.failing(onRead);
        Directory.find(
                shard,
                name,
                Callbacks.split(
                        onFailure,
                        known -> Pages.readAll(
                                shard.table(),
                                Baseline.prefix(name),
                                Baseline::read,
                                onFailure,
                                baselines -> onRead.accept(Result.ok(baselines)))));
    }

    private void delete(
            Shard shard,
            String name,
            List<PartitionId> partitions,
            List<Baseline> baselines,
            Consumer<Result<Map<PartitionId, Failure>>> callback) {
        Group.Subscriptions reading = shard.subscriptions(name);
        if (reading.opaque()) {
            callback.accept(
                    Directory.notEmpty(name, "its offsets can be deleted").asResult());
            return;
        }
        Map<PartitionId, Failure> refused = new LinkedHashMap<>();
        Set<UUID> topics = new LinkedHashSet<>();
        List<Entry> deletions = new ArrayList<>();
        for (PartitionId partition : partitions) {
            whyNoPartition(partition)
                    .or(() -> whyInUse(name, topicOf(partition), reading))
                    .ifPresentOrElse(failure -> refused.put(partition, failure), () -> {
                        topics.add(partition.topicId());
                        String topic = topicOf(partition).name();
                        deletions.add(new Entry(StoredOffset.key(name, topic, partition.index()), null));
                    });
        }
        for (Baseline baseline : baselines) {
            if (topics.contains(baseline.topicId())) {
                deletions.add(new Entry(baseline.key(name), null));
            }
        }
        whyNoWrite(shard, "the deletion", deletions).ifPresentOrElse(Callbacks.failing(callback), () -> {
            topics.forEach(topicId -> shard.forgetTopic(name, topicId));
            shard.write(name, deletions, Callbacks.failing(callback), () -> callback.accept(Result.ok(refused)));
        });
    }

    private List<Baseline> baselinesFor(Shard shard, String name, Set<PartitionId> partitions, long timeMs) {
        UsedTopics used = shard.hosted(name).topics();
        return partitions.stream()
                .flatMap(partition -> used.neededToCommitIn(topicOf(partition), timeMs).stream())
                .distinct()
                .toList();
    }

    /** A write that fails would end the table, for all of its groups. */
    private static Optional<Failure> whyNoWrite(Shard shard, String what, List<Entry> entries) {
        return CallLimits.tooLarge(ErrorCode.INVALID_REQUEST, what, LongWrite.bytesOf(entries), Table.WRITE_BYTES_MAX)
                .or(() -> Optional.ofNullable(shard.table().obstacle()));
    }

    private static Optional<Failure> whyNoCommit(Shard shard, String name, MemberRef member, Set<PartitionId> ids) {
        Group group = shard.liveGroup(name);
        if (group == null) {
            return member.epoch() < 0 ? Optional.empty() : Optional.of(MemberCalls.unknownMember(name, member));
        }
        return member.isOutsider()
                ? Optional.of(Directory.notEmpty(name, "its offsets can be set from outside"))
                : group.whyNoCommit(member, ids);
    }

    private static Optional<Failure> whyNoFetch(Shard shard, String name, MemberRef member) {
        Group group = shard.liveGroup(name);
        if (group == null) {
            return member.epoch() < 0 ? Optional.empty() : Optional.of(MemberCalls.unknownMember(name, member));
        }
        return member.isOutsider() ? Optional.empty() : group.whyNoFetch(member);
    }

    private static Optional<Failure> whyInUse(String name, Topic topic, Group.Subscriptions reading) {
        return reading.topics().contains(topic.name())
                ? Optional.of(ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC.because(
                        "group " + Text.quote(name) + " reads " + topic.name() + "; unsubscribe its members first"))
                : Optional.empty();
    }

    private Optional<Failure> whyNoPartition(PartitionId partition) {
        Result<PartitionState> state = parts.metadata().image().partition(partition, Logs.ANY_LEADER_EPOCH);
        return state.isOk() ? Optional.empty() : Optional.of(state.failure());
    }

    private Optional<Failure> checkMetadata(Offset offset) {
        return CallLimits.tooLarge(
                ErrorCode.METADATA_TOO_LARGE,
                "the offset's metadata (see offset.metadata.max.bytes)",
                offset.metadata().getBytes(UTF_8).length,
                parts.settings().metadataBytesMax());
    }

    private Topic topicOf(PartitionId existing) {
        return Objects.requireNonNull(parts.metadata().image().topic(existing.topicId()));
    }
}
