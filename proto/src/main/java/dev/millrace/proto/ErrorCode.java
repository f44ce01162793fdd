package dev.millrace.proto;

/** Why an operation failed. The names are public API: gRPC errors carry them as their reason. */
public enum ErrorCode {
    UNKNOWN_TOPIC_OR_PARTITION(true),
    NOT_LEADER(true),
    LEADER_NOT_AVAILABLE(true),
    /** The one broker that could answer is down, or out of reach. */
    BROKER_NOT_AVAILABLE(true),
    /** The caller's leader epoch is older than the partition's. */
    FENCED_LEADER_EPOCH(true),
    /** The caller's leader epoch is newer than this node has heard of. */
    UNKNOWN_LEADER_EPOCH(true),
    /** A new leader does not yet know how far the log is committed. */
    OFFSET_NOT_AVAILABLE(true),
    OFFSET_OUT_OF_RANGE(false),
    /** Records that a reader was given are no longer in the log. */
    LOG_DIVERGED(false),
    NOT_ENOUGH_REPLICAS(true),
    TIMED_OUT(true),
    /** A log is being repaired or has stopped, or its folder is offline. */
    STORAGE_ERROR(true),
    DISK_FULL(true),
    /** A batch fails its checksum, or is cut short. */
    CORRUPT_BATCH(false),
    /** A batch is whole, but breaks a rule of the format. */
    INVALID_BATCH(false),
    /** A record lacks the key that a compacted topic needs, or is too large once decompressed. */
    INVALID_RECORD(false),
    /** A record's timestamp is further from the leader's clock than its topic allows. */
    INVALID_TIMESTAMP(false),
    UNSUPPORTED_BATCH_FORMAT(false),
    BATCH_TOO_LARGE(false),
    OUT_OF_ORDER_SEQUENCE(false),
    STALE_PRODUCER_EPOCH(false),
    TOPIC_EXISTS(false),
    INVALID_TOPIC_NAME(false),
    INVALID_PARTITIONS(false),
    INVALID_REPLICATION_FACTOR(false),
    INVALID_ASSIGNMENT(false),
    INVALID_SETTING(false),
    INVALID_REQUEST(false),
    /** The topic's cleanup policy does not allow it. */
    POLICY_VIOLATION(false),
    /** The partition already has the leader that was asked for. */
    ELECTION_NOT_NEEDED(false),
    /** The first replica is not in sync, or is in no state to lead. */
    PREFERRED_LEADER_NOT_AVAILABLE(true),
    /** No replica is up, so not even an unclean election can be held. */
    NO_REPLICA_AVAILABLE(true),
    NOT_COORDINATOR(true),
    COORDINATOR_NOT_AVAILABLE(true),
    /** A new coordinator has yet to apply the end of its log. */
    COORDINATOR_LOADING(true),
    INVALID_GROUP_NAME(false),
    UNKNOWN_GROUP(false),
    /** The group has members, and so cannot be deleted or have its offsets set from outside. */
    GROUP_NOT_EMPTY(false),
    GROUP_FULL(false),
    GROUP_SUBSCRIBED_TO_TOPIC(false),
    UNKNOWN_MEMBER(false),
    /** The member has lost its partitions, and must join anew. */
    FENCED_MEMBER(false),
    /** The member does not own the partition in the epoch that it named. */
    STALE_MEMBER_EPOCH(false),
    ILLEGAL_GENERATION(false),
    REBALANCE_IN_PROGRESS(true),
    /** Another member has taken this one's instance id. */
    FENCED_INSTANCE(false),
    /** A live member has this instance id. */
    INSTANCE_IN_USE(false),
    INCONSISTENT_GROUP_PROTOCOL(false),
    INVALID_SESSION_TIMEOUT(false),
    UNKNOWN_ASSIGNOR(false),
    INVALID_PATTERN(false),
    METADATA_TOO_LARGE(false),

    NOT_CONTROLLER(true),
    STALE_BROKER_EPOCH(false),
    /** Another live process holds this node id. */
    DUPLICATE_BROKER(true),

    /** An ISR proposal names a broker that is fenced, stopping or restarted. */
    INELIGIBLE_REPLICA(false);

    private final boolean retriable;

    ErrorCode(boolean retriable) {
        this.retriable = retriable;
    }

    /** Whether the same request may succeed later, perhaps on another node. */
    public boolean isRetriable() {
        return retriable;
    }

    /** A failure with this code; the message names the cause and, where there is one, the cure. */
    public Failure because(String message) {
        return new Failure(this, message);
    }
}
