package dev.millrace.metadata;

import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.raft.QuorumStatus;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * What clients may ask of the active controller, from any node. On the loop; callbacks run later. Calls follow the
 * controller through elections, and take effect once however often they are sent. A change is answered when every live
 * broker has applied it. After {@code TIMED_OUT} the outcome is unknown.
 */
public interface ClusterAdmin {
    void createTopic(NewTopic topic, boolean validateOnly, long timeoutMs, Consumer<Result<CreatedTopic>> callback);

    /** Answers with the id of the topic that went. */
    void deleteTopic(String name, long timeoutMs, Consumer<Result<UUID>> callback);

    /** Answers with the name of the topic that went. */
    void deleteTopic(UUID id, long timeoutMs, Consumer<Result<String>> callback);

    /** Raises the partition count to {@code total}. The assignment is empty, or lists each new partition's replicas. */
    void growTopic(
            String name,
            int total,
            List<List<Integer>> assignment,
            boolean validateOnly,
            long timeoutMs,
            Consumer<Result<UUID>> callback);

    /**
     * Answers with each partition's new leader, or with why it has none. An empty list stands for all partitions; those
     * that need no election are then left out of the answer, as are any beyond {@link ClusterLimits#ELECTIONS_MAX}.
     */
    void electLeaders(
            ElectionKind kind,
            List<PartitionId> partitions,
            long timeoutMs,
            Consumer<Result<Map<PartitionId, Result<Integer>>>> callback);

    /** Changes a topic's own settings, and answers with its id. */
    void alterTopic(
            String name, SettingChanges changes, boolean validateOnly, long timeoutMs, Consumer<Result<UUID>> callback);

    /** Changes the values that hold for every topic and broker without one of its own, whatever their files say. */
    void alterCluster(
            SettingChanges changes, boolean validateOnly, long timeoutMs, Consumer<Result<ClusterSettings>> callback);

    /** Changes one broker's own settings, whether it is up or not. */
    void alterBroker(
            int nodeId,
            SettingChanges changes,
            boolean validateOnly,
            long timeoutMs,
            Consumer<Result<ClusterSettings>> callback);

    /** A producer id that nobody else gets. */
    void newProducerId(long timeoutMs, Consumer<Result<Long>> callback);

    /** An offset below which lies all that was committed before this call. No deposed controller answers it. */
    void readCommittedEnd(long timeoutMs, Consumer<Result<Long>> callback);

    /** As a controller sees it, which may just have been deposed. */
    void describeQuorum(long timeoutMs, Consumer<Result<QuorumStatus>> callback);
}
