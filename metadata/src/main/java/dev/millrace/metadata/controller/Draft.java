package dev.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.metadata.state.Records;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.metadata.ElectionReason;
import dev.millrace.proto.metadata.MetadataRecord;
import java.util.ArrayList;
import java.util.List;

/**
 * One decision in the making: its records, and the state that they lead to. Each record is applied as it is added, so
 * later steps see earlier ones, and a record that cannot be replayed never reaches the log. A draft that is not
 * proposed has changed nothing.
 */
final class Draft {
    private final List<MetadataRecord> records = new ArrayList<>();
    private final Tally tally = new Tally();
    private ClusterState state;

    Draft(ClusterState state) {
        this.state = state;
    }

    void add(MetadataRecord record) {
        state = state.apply(record);
        records.add(record);
    }

    /** Gives a partition the replica sets of {@code sets}, under the same leader and a new partition epoch. */
    void change(PartitionId id, PartitionState sets) {
        change(id, sets, sets.leader(), ElectionReason.ELECTION_REASON_UNSPECIFIED);
    }

    void change(PartitionId id, PartitionState sets, int leader, ElectionReason election) {
        PartitionState before = partition(id);
        PartitionState after = new PartitionState(
                before.replicas(),
                sets.isr(),
                sets.eligible(),
                sets.doubtful(),
                leader,
                before.leaderEpoch() + (leader == before.leader() ? 0 : 1),
                before.partitionEpoch() + 1);
        add(Records.partitionChanged(id, after, election));
        tally.count(before, after, election);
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

    Tally tally() {
        return tally;
    }
}
