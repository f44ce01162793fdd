package dev.millrace.service;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;

/** Where a partition's requests go. */
record Route(int leader, int leaderEpoch) {
    /** The route that the image gives, checked against the caller's leader epoch. */
    static Result<Route> find(MetadataImage image, PartitionId partition, int leaderEpoch) {
        return image.partition(partition, leaderEpoch).flatMap(state -> toLeader(partition, state));
    }

    private static Result<Route> toLeader(PartitionId partition, PartitionState state) {
        if (state.leader() == PartitionState.NO_LEADER) {
            return ErrorCode.LEADER_NOT_AVAILABLE
                    .because("partition " + partition.index() + " has no leader; it needs one of the brokers "
                            + state.replicas())
                    .asResult();
        }
        return Result.ok(new Route(state.leader(), state.leaderEpoch()));
    }

    /** Whether a failure to find a route is one that waiting cannot cure. */
    static boolean isDeadEnd(Failure failure) {
        return failure.code() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                || failure.code() == ErrorCode.FENCED_LEADER_EPOCH
                || failure.code() == ErrorCode.BROKER_NOT_AVAILABLE;
    }

    /** Whether a refusal by the supposed leader means only that its metadata and ours differ, or that it is not ready. */
    static boolean isBounce(Failure failure) {
        return switch (failure.code()) {
            case UNKNOWN_TOPIC_OR_PARTITION,
                    NOT_LEADER,
                    LEADER_NOT_AVAILABLE,
                    FENCED_LEADER_EPOCH,
                    UNKNOWN_LEADER_EPOCH,
                    OFFSET_NOT_AVAILABLE,
                    NOT_COORDINATOR,
                    COORDINATOR_NOT_AVAILABLE,
                    COORDINATOR_LOADING -> true;
            default -> false;
        };
    }
}
