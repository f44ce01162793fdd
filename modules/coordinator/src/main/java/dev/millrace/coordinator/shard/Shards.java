package dev.millrace.coordinator.shard;

import dev.millrace.coordinator.OffsetsTopic;
import dev.millrace.coordinator.group.Group;
import dev.millrace.coordinator.group.TopicChange;
import dev.millrace.coordinator.table.Table;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Timer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** This node's shards, and the way of a call to the right one. */
final class Shards implements Table.Listener {
    /** A client that is told to try again waits 100 ms, and a table opens in less, so calls wait for it. */
    private static final long HOLD_MS = 1_000;

    private static final int HELD_CALLS_MAX = 10_000;
    private static final long CENSUS_PERIOD_MS = 5_000;

    private final int nodeId;
    private final Parts parts;
    private final BooleanSupplier caughtUp;
    private final Function<PartitionId, Failure> whyNoTable;
    private final Map<PartitionId, Shard> shards = new LinkedHashMap<>();
    private final Holds<PartitionId> holds = new Holds<>();
    private final Map<PartitionId, Timer> holdTimers = new LinkedHashMap<>();

    Shards(int nodeId, Parts parts, BooleanSupplier caughtUp, Function<PartitionId, Failure> whyNoTable) {
        this.nodeId = nodeId;
        this.parts = parts;
        this.caughtUp = caughtUp;
        this.whyNoTable = whyNoTable;
        parts.metadata().watch(this::metadataChanged);
        parts.loop().repeat(CENSUS_PERIOD_MS, this::takeCensus);
    }

    @Override
    public void opened(PartitionId partition, Table table) {
        var shard = new Shard(partition, table, parts);
        shards.put(partition, shard);
        shard.open(() -> release(partition));
    }

    @Override
    public void ended(PartitionId partition, Failure why) {
        Shard shard = shards.remove(partition);
        if (shard != null) {
            shard.end(why);
        }
    }

    /** Runs the call after the group's earlier ones, if this node is its coordinator. */
    void atGroup(String group, Consumer<Failure> onFailure, Consumer<Shard> call) {
        Result<PartitionId> partition = OffsetsTopic.partitionOf(group, image());
        if (partition.isOk()) {
            at(partition.value(), onFailure, shard -> shard.run(group, onFailure, () -> call.accept(shard)));
        } else {
            onFailure.accept(partition.failure());
        }
    }

    void at(PartitionId partition, Consumer<Failure> onFailure, Consumer<Shard> call) {
        if (holds.waiting(partition) >= HELD_CALLS_MAX) {
            onFailure.accept(whyNot(partition));
            return;
        }
        if (ready(partition) == null && leads(partition) && !holds.isHeld(partition)) {
            holds.hold(partition);
            holdTimers.put(partition, parts.loop().schedule(HOLD_MS, () -> release(partition)));
        }
        holds.run(partition, () -> {
            Shard shard = ready(partition);
            if (shard == null) {
                onFailure.accept(whyNot(partition));
            } else {
                call.accept(shard);
            }
        });
    }

    /** The partitions of the offsets topic that this node leads, whether their tables have opened or not. */
    List<PartitionId> led() {
        Topic topic = image().topic(TopicNames.OFFSETS);
        return topic == null
                ? List.of()
                : IntStream.range(0, topic.partitions().size())
                        .mapToObj(index -> new PartitionId(topic.id(), index))
                        .filter(this::leads)
                        .toList();
    }

    private @Nullable Shard ready(PartitionId partition) {
        Shard shard = shards.get(partition);
        return shard != null && shard.isReady() ? shard : null;
    }

    private boolean leads(PartitionId partition) {
        PartitionState state = image().partition(partition);
        return state != null && state.leader() == nodeId;
    }

    private Failure whyNot(PartitionId partition) {
        if (!leads(partition)) {
            return ErrorCode.NOT_COORDINATOR.because("node " + nodeId + " does not lead partition " + partition.index()
                    + " of " + TopicNames.OFFSETS + "; find the group's coordinator again");
        }
        return shards.containsKey(partition)
                ? ErrorCode.COORDINATOR_LOADING.because("node " + nodeId + " is loading its groups; try again")
                : whyNoTable.apply(partition);
    }

    private void release(PartitionId partition) {
        Timer timer = holdTimers.remove(partition);
        if (timer != null) {
            timer.cancel();
            holds.release(partition);
        }
    }

    private void metadataChanged(MetadataChange change) {
        List.copyOf(holdTimers.keySet()).stream().filter(id -> !leads(id)).forEach(this::release);
        TopicChange topics = TopicChange.of(change);
        if (topics.isEmpty()) {
            return;
        }
        // A node that is replaying the log sees old topics created.
        if (caughtUp.getAsBoolean() || !shards.isEmpty()) {
            topics.created()
                    .forEach(topic ->
                            parts.newTopics().add(topic, change.before().end()));
        }
        List.copyOf(shards.values()).forEach(shard -> shard.topicsChanged(topics));
    }

    private void takeCensus() {
        parts.census()
                .show(shards.values().stream()
                        .flatMap(Shard::liveGroups)
                        .map(Group::listing)
                        .toList());
    }

    private MetadataImage image() {
        return parts.metadata().image();
    }
}
