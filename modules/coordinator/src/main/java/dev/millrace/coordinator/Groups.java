package dev.millrace.coordinator;

import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Groups and their offsets. On the loop. A callback runs once, there, and perhaps inside the call; a change is committed
 * by then. A change that fails with {@code TIMED_OUT} may still be made, and any other failure means that it was not.
 */
public interface Groups {
    /** Joins, stays in or leaves a group of the consumer protocol. */
    void heartbeat(Heartbeat heartbeat, Consumer<Result<Membership>> callback);

    /**
     * Commits of one group take effect in the order of the calls.
     *
     * @param callback gets the partitions that were refused; the others are committed
     */
    void commit(
            String group,
            MemberRef member,
            Map<PartitionId, Offset> offsets,
            Consumer<Result<Map<PartitionId, Failure>>> callback);

    /**
     * Where the group reads on. A partition with no commit is left out, unless it was added to its topic under the group:
     * then it has its start. An unknown group has no offsets.
     *
     * @param partitions null for all that have an offset
     */
    void fetchOffsets(
            String group,
            MemberRef member,
            @Nullable List<PartitionId> partitions,
            Consumer<Result<Map<PartitionId, Offset>>> callback);

    /** The callback gets the partitions that were refused. */
    void deleteOffsets(
            String group, List<PartitionId> partitions, Consumer<Result<Map<PartitionId, Failure>>> callback);

    void describe(String group, Consumer<Result<GroupDescription>> callback);

    /** Deletes a group that has no members, and its offsets. The callback gets the group as it was. */
    void delete(String group, Consumer<Result<GroupListing>> callback);

    /** In order of name. */
    void list(Consumer<Result<List<GroupListing>>> callback);
}
