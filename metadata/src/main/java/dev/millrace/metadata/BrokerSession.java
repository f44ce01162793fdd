package dev.millrace.metadata;

import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.PartitionId;
import java.util.Map;
import java.util.function.Consumer;

/**
 * A broker's standing with the controller. It registers, keeps its lease, and asks to be active once it has applied its
 * own registration; it does all that again as needed. On the loop; callbacks run later.
 */
public interface BrokerSession {
    long NO_EPOCH = -1;

    /** A change of ISR that a leader asks for: its members, each with the broker epoch that the leader saw. */
    record IsrProposal(PartitionId partition, int leaderEpoch, int partitionEpoch, Map<Integer, Long> brokerEpochs) {}

    /**
     * Where this broker's durable copy of a leaderless partition ends, as of that partition's leader epoch.
     *
     * @param committedLeaderEpoch that of the last batch below the high watermark
     */
    record LogEnd(
            PartitionId partition,
            int leaderEpoch,
            int lastLeaderEpoch,
            long end,
            int committedLeaderEpoch,
            long highWatermark,
            long start) {}

    /** This run's epoch, once the local image holds its registration; until then {@link #NO_EPOCH}. */
    long brokerEpoch();

    /**
     * Sends the proposal until the controller answers. Taken or not, the image then shows a new partition epoch or
     * broker epoch, and until it does the proposal may yet be committed. A member's broker epoch of
     * {@link #NO_EPOCH} is allowed for one that is in the ISR already.
     */
    void proposeIsr(IsrProposal proposal);

    /** Keeps every controller told of this until the partition's leader epoch moves on. */
    void reportLogEnd(LogEnd end);

    /** Keeps the controller told of this until the next call. A session starts {@link DiskHealth#HEALTHY}. */
    void reportDisk(DiskHealth health);

    /**
     * Asks once that another replica lead, from among those that hold every committed record, and that this one leave
     * the ISR. Nothing changes if none is active with a disk that is not stalled, or if the leader epoch has moved on.
     * It may be asked again.
     */
    void resign(PartitionId partition, int leaderEpoch);

    /** As {@link #resign}; failing those, a doubtful replica of a synced topic may lead, though it can be a frame short. */
    void resignAsLastResort(PartitionId partition, int leaderEpoch);

    /** As {@link CatchUp}: after a yes, a leader that is still one was so when it asked. */
    void catchUp(Consumer<Boolean> callback);

    /** Says once that a partition that is handing over may move now. It moves after a time-out anyway. */
    void drained(PartitionId partition, int leaderEpoch);

    /**
     * Has leadership and ISR places moved away, and runs the task when the local image shows it, or when that takes too
     * long, as it does without a quorum.
     */
    void stop(Runnable onStopped);
}
