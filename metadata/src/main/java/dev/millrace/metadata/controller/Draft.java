package dev.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import dev.millrace.metadata.ClusterLimits;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.Election.Winner;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.metadata.state.Records;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.metadata.ElectionReason;
import dev.millrace.proto.metadata.MetadataRecord;
import dev.millrace.proto.metadata.PossibleLoss;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One decision in the making: its records, and the state that they lead to. Each record is applied as it is added, so
 * later steps see earlier ones, and a record that cannot be replayed never reaches the log. A draft that is not
 * proposed has changed nothing.
 */
final class Draft {
    private final List<MetadataRecord> records = new ArrayList<>();
    private final List<Integer> cuts = new ArrayList<>(List.of(0));
    private final Tally tally = new Tally();
    private ClusterState state;

    Draft(ClusterState state) {
        this.state = state;
    }

    void add(MetadataRecord record) {
        state = state.apply(record);
        records.add(record);
    }

    /** Says that the records so far are safe without those that follow, so that a large draft can take several entries. */
    void allowCut() {
        if (records.size() - cuts.get(cuts.size() - 1) >= ClusterLimits.BATCH_PARTITIONS_MAX) {
            cuts.add(records.size());
        }
    }

    /** Gives a partition the replica sets of {@code sets}. Its leader stays if it is in that ISR; else there is none. */
    void change(PartitionId id, PartitionState sets) {
        int leader = sets.isr().contains(sets.leader()) ? sets.leader() : PartitionState.NO_LEADER;
        elect(id, sets, new Winner(leader, ElectionReason.ELECTION_REASON_UNSPECIFIED));
    }

    void elect(PartitionId id, PartitionState sets, Winner winner) {
        PartitionState before = partition(id);
        PossibleLoss loss = winner.loss();
        boolean stays = winner.nodeId() == before.leader();
        PartitionState after = new PartitionState(
                before.replicas(),
                sets.isr(),
                sets.eligible(),
                sets.doubtful(),
                winner.nodeId(),
                before.leaderEpoch() + (stays ? 0 : 1),
                before.partitionEpoch() + 1,
                stays ? sets.successor() : PartitionState.NO_LEADER,
                sets.latelyUnsynced(),
                loss == null ? before.uncleanEpoch() : before.leaderEpoch() + 1);
        add(Records.partitionChanged(id, after, winner.reason(), loss));
        tally.count(before, after, winner.reason());
        if (loss != null) {
            tally.losses.add(new Tally.Loss(topic(id).name(), id.index(), after.leader(), loss));
        }
    }

    /** Adds replicas, outside the ISR. The leader stays, in a new leader epoch, since its followers are others. */
    void reassign(PartitionId id, List<Integer> replicas) {
        PartitionState before = partition(id);
        add(Records.replicasAdded(
                id,
                new PartitionState(
                        replicas,
                        before.isr(),
                        before.eligible(),
                        before.doubtful(),
                        before.leader(),
                        before.leaderEpoch() + 1,
                        before.partitionEpoch() + 1,
                        PartitionState.NO_LEADER,
                        before.latelyUnsynced(),
                        before.uncleanEpoch())));
    }

    /** Only for a partition that exists, as are {@link #partition} and {@link #minIsr}. */
    Topic topic(PartitionId id) {
        return requireNonNull(image().topic(id.topicId()));
    }

    PartitionState partition(PartitionId id) {
        return topic(id).partitions().get(id.index());
    }

    int minIsr(PartitionId id) {
        return topic(id).settings().minInSyncReplicas(partition(id).replicas().size());
    }

    ClusterState state() {
        return state;
    }

    MetadataImage image() {
        return state.image();
    }

    List<MetadataRecord> records() {
        return records;
    }

    /** The records, by the entry that each goes into. */
    List<List<MetadataRecord>> entries() {
        return IntStream.range(0, cuts.size())
                .mapToObj(i -> records.subList(cuts.get(i), i + 1 < cuts.size() ? cuts.get(i + 1) : records.size()))
                .filter(entry -> !entry.isEmpty())
                .toList();
    }

    Tally tally() {
        return tally;
    }
}
