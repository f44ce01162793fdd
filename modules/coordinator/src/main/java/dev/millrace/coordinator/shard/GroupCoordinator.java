package dev.millrace.coordinator.shard;

import dev.millrace.broker.Logs;
import dev.millrace.coordinator.ClassicGroups;
import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.GroupSettings;
import dev.millrace.coordinator.Groups;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Membership;
import dev.millrace.coordinator.Offset;
import dev.millrace.coordinator.classic.JoinRules;
import dev.millrace.coordinator.consumer.ConsumerGroup;
import dev.millrace.coordinator.offsets.NewTopics;
import dev.millrace.coordinator.stored.Callbacks;
import dev.millrace.coordinator.table.Table;
import dev.millrace.metadata.MetadataView;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.SteadyClock;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Coordinates the groups whose partitions of the offsets topic this node leads. It checks each call and passes it on. */
public final class GroupCoordinator implements Groups, ClassicGroups, Table.Listener {
    private final GroupSettings settings;
    private final Shards shards;
    private final MemberCalls members;
    private final OffsetCalls offsets;

    /**
     * It serves the tables of which it is told.
     *
     * @param logs reaches every partition, wherever it is led
     * @param caughtUp whether changes of metadata are news, and not the replay of a node that is starting
     * @param whyNoTable of a partition that this node leads
     */
    public GroupCoordinator(
            int nodeId,
            Loop loop,
            MetadataView metadata,
            Logs logs,
            GroupSettings settings,
            BooleanSupplier caughtUp,
            Function<PartitionId, Failure> whyNoTable,
            MeterRegistry meters) {
        var parts = new Parts(
                loop, metadata, logs, settings, new SteadyClock(loop), new NewTopics(loop), new Census(meters));
        this.settings = settings;
        this.shards = new Shards(nodeId, parts, caughtUp, whyNoTable);
        this.members = new MemberCalls(loop, parts.census());
        this.offsets = new OffsetCalls(parts);
    }

    @Override
    public void opened(PartitionId partition, Table table) {
        shards.opened(partition, table);
    }

    @Override
    public void ended(PartitionId partition, Failure why) {
        shards.ended(partition, why);
    }

    @Override
    public void heartbeat(Heartbeat heartbeat, Consumer<Result<Membership>> callback) {
        Optional<Failure> invalid = CallLimits.check(heartbeat).or(() -> ConsumerGroup.whyInvalid(heartbeat, settings));
        serve(heartbeat.group(), invalid, callback, shard -> members.heartbeat(shard, heartbeat, callback));
    }

    @Override
    public void join(Join join, Consumer<Result<JoinOutcome>> callback) {
        Optional<Failure> invalid = CallLimits.check(join).or(() -> JoinRules.whyInvalid(join, settings));
        serve(join.group(), invalid, callback, shard -> members.join(shard, join, callback));
    }

    @Override
    public void sync(Sync sync, Consumer<Result<Synced>> callback) {
        serve(sync.group(), CallLimits.check(sync), callback, shard -> members.sync(shard, sync, callback));
    }

    @Override
    public void heartbeat(String group, MemberRef member, Consumer<Optional<Failure>> callback) {
        dispatch(
                group,
                failure -> callback.accept(Optional.of(failure)),
                shard -> members.heartbeat(shard, group, member, callback));
    }

    @Override
    public void leave(String group, List<MemberRef> leavers, Consumer<Result<List<Optional<Failure>>>> callback) {
        dispatch(group, Callbacks.failing(callback), shard -> members.leave(shard, group, leavers, callback));
    }

    @Override
    public void commit(
            String group,
            MemberRef member,
            Map<PartitionId, Offset> commits,
            Consumer<Result<Map<PartitionId, Failure>>> callback) {
        Optional<Failure> invalid = CallLimits.checkPartitions(commits.size());
        serve(group, invalid, callback, shard -> offsets.commit(shard, group, member, commits, callback));
    }

    @Override
    public void fetchOffsets(
            String group,
            MemberRef member,
            @Nullable List<PartitionId> partitions,
            Consumer<Result<Map<PartitionId, Offset>>> callback) {
        Optional<Failure> invalid = CallLimits.checkPartitions(partitions == null ? 0 : partitions.size());
        serve(group, invalid, callback, shard -> offsets.fetch(shard, group, member, partitions, callback));
    }

    @Override
    public void deleteOffsets(
            String group, List<PartitionId> partitions, Consumer<Result<Map<PartitionId, Failure>>> callback) {
        Optional<Failure> invalid = CallLimits.checkPartitions(partitions.size());
        serve(group, invalid, callback, shard -> offsets.delete(shard, group, partitions, callback));
    }

    @Override
    public void describe(String group, Consumer<Result<GroupDescription>> callback) {
        dispatch(group, Callbacks.failing(callback), shard -> Directory.describe(shard, group, callback));
    }

    @Override
    public void delete(String group, Consumer<Result<GroupListing>> callback) {
        dispatch(group, Callbacks.failing(callback), shard -> Directory.delete(shard, group, callback));
    }

    @Override
    public void list(Consumer<Result<List<GroupListing>>> callback) {
        Directory.list(shards, callback);
    }

    private <T> void serve(
            String group, Optional<Failure> invalid, Consumer<Result<T>> callback, Consumer<Shard> call) {
        Consumer<Failure> onFailure = Callbacks.failing(callback);
        invalid.ifPresentOrElse(onFailure, () -> dispatch(group, onFailure, call));
    }

    private void dispatch(String group, Consumer<Failure> onFailure, Consumer<Shard> call) {
        CallLimits.checkName(group).ifPresentOrElse(onFailure, () -> shards.atGroup(group, onFailure, call));
    }
}
