package dev.millrace.coordinator.shard;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.Logs;
import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Offset;
import dev.millrace.coordinator.classic.ConsumerProtocol;
import dev.millrace.coordinator.group.Group;
import dev.millrace.coordinator.offsets.OffsetFetch;
import dev.millrace.coordinator.stored.Baseline;
import dev.millrace.coordinator.stored.Callbacks;
import dev.millrace.coordinator.stored.GroupRecords;
import dev.millrace.coordinator.stored.LongWrite;
import dev.millrace.coordinator.stored.Pages;
import dev.millrace.coordinator.stored.StoredOffset;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Commits, fetches and deletes offsets, for those who may. */
final class OffsetCalls {
    private static final long COMMIT_BYTES_MAX = 32L << 20;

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
        long bytes = commits.values().stream().mapToLong(LongWrite::bytesOf).sum();
        Optional<Failure> refusal = whyNoCommit(shard, name, member, commits.keySet())
                .or(() -> CallLimits.tooLarge(ErrorCode.INVALID_REQUEST, "the commit", bytes, COMMIT_BYTES_MAX))
                .or(() -> Optional.ofNullable(shard.table().obstacle()));
        if (refusal.isPresent()) {
            callback.accept(refusal.get().asResult());
            return;
        }
        List<Entry> entries = baselinesFor(shard.hosted(name), commits.keySet(), timeMs);
        entries.addAll(commits.values());
        shard.writeInParts(name, entries, Callbacks.failing(callback), () -> {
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
        Optional<Failure> refusal = whyNoFetch(shard, name, member);
        if (refusal.isPresent()) {
            callback.accept(refusal.get().asResult());
            return;
        }
        shard.table().confirmLeadership();
        var fetch = new OffsetFetch(parts.loop(), shard.table(), parts.metadata(), parts.logs(), name, callback);
        if (partitions == null) {
            fetch.all();
        } else {
            fetch.of(partitions, () -> assigned(shard.liveGroup(name)));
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
        Set<UUID> topics = new HashSet<>();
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
                shard.forgetTopic(name, baseline.topicId());
                deletions.add(new Entry(baseline.key(name), null));
            }
        }
        shard.writeInParts(name, deletions, Callbacks.failing(callback), () -> callback.accept(Result.ok(refused)));
    }

    /** The first commit in a topic may be the group's first record, and then it creates the group. */
    private List<Entry> baselinesFor(HostedGroup hosted, Set<PartitionId> partitions, long timeMs) {
        List<Entry> entries = new ArrayList<>();
        for (PartitionId partition : partitions) {
            hosted.topics()
                    .commitIn(topicOf(partition), timeMs)
                    .ifPresent(baseline -> entries.add(baseline.toEntry(hosted.groupName())));
        }
        if (!entries.isEmpty()) {
            entries.add(0, GroupRecords.known(hosted.groupName()));
        }
        return entries;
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

    /** What a classic leader has assigned, whether this node has heard of the partitions or not. */
    private Set<PartitionId> assigned(@Nullable Group group) {
        List<GroupDescription.Member> members =
                group == null ? List.of() : group.describe().members();
        return members.stream()
                .map(GroupDescription.Member::classic)
                .filter(Objects::nonNull)
                .flatMap(data -> ConsumerProtocol.readAssignment(data.assignment()).stream())
                .flatMap(assignment -> assignment.partitions().stream())
                .flatMap(this::partitionsOf)
                .collect(Collectors.toSet());
    }

    private Stream<PartitionId> partitionsOf(ConsumerProtocol.TopicPartitions named) {
        Topic topic = parts.metadata().image().topic(named.topic());
        return topic == null
                ? Stream.empty()
                : named.indexes().stream().map(index -> new PartitionId(topic.id(), index));
    }
}
