package dev.millrace.kafka;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;

/** The protocol's errors that this node gives. The codec's own list would load an exception class for each. */
enum KafkaError {
    UNKNOWN_SERVER_ERROR(-1),
    OFFSET_OUT_OF_RANGE(1),
    CORRUPT_MESSAGE(2),
    UNKNOWN_TOPIC_OR_PARTITION(3),
    LEADER_NOT_AVAILABLE(5),
    NOT_LEADER_OR_FOLLOWER(6),
    REQUEST_TIMED_OUT(7),
    MESSAGE_TOO_LARGE(10),
    COORDINATOR_LOAD_IN_PROGRESS(14),
    COORDINATOR_NOT_AVAILABLE(15),
    INVALID_TOPIC_EXCEPTION(17),
    NOT_ENOUGH_REPLICAS(19),
    PREFERRED_LEADER_NOT_AVAILABLE(80),
    ELIGIBLE_LEADERS_NOT_AVAILABLE(83),
    ELECTION_NOT_NEEDED(84),
    NOT_ENOUGH_REPLICAS_AFTER_APPEND(20),
    INVALID_REQUIRED_ACKS(21),
    UNSUPPORTED_VERSION(35),
    TOPIC_ALREADY_EXISTS(36),
    INVALID_PARTITIONS(37),
    INVALID_REPLICATION_FACTOR(38),
    INVALID_REPLICA_ASSIGNMENT(39),
    INVALID_CONFIG(40),
    NOT_CONTROLLER(41),
    INVALID_REQUEST(42),
    UNSUPPORTED_FOR_MESSAGE_FORMAT(43),
    OUT_OF_ORDER_SEQUENCE_NUMBER(45),
    INVALID_PRODUCER_EPOCH(47),
    KAFKA_STORAGE_ERROR(56),
    FETCH_SESSION_ID_NOT_FOUND(70),
    INVALID_FETCH_SESSION_EPOCH(71),
    FENCED_LEADER_EPOCH(74),
    UNKNOWN_LEADER_EPOCH(75),
    OFFSET_NOT_AVAILABLE(78),
    INVALID_RECORD(87),
    UNKNOWN_TOPIC_ID(100),
    FETCH_SESSION_TOPIC_ID_ERROR(106),
    MISMATCHED_ENDPOINT_TYPE(114),
    UNSUPPORTED_ENDPOINT_TYPE(115),
    REBOOTSTRAP_REQUIRED(129);

    final short code;

    KafkaError(int code) {
        this.code = (short) code;
    }

    static KafkaError of(Failure failure) {
        return switch (failure.code()) {
            case UNKNOWN_TOPIC_OR_PARTITION -> UNKNOWN_TOPIC_OR_PARTITION;
            case NOT_LEADER -> NOT_LEADER_OR_FOLLOWER;
            case LEADER_NOT_AVAILABLE -> LEADER_NOT_AVAILABLE;
            case FENCED_LEADER_EPOCH -> FENCED_LEADER_EPOCH;
            case UNKNOWN_LEADER_EPOCH -> UNKNOWN_LEADER_EPOCH;
            case OFFSET_NOT_AVAILABLE -> OFFSET_NOT_AVAILABLE;
            case OFFSET_OUT_OF_RANGE, LOG_DIVERGED -> OFFSET_OUT_OF_RANGE;
            case NOT_ENOUGH_REPLICAS -> NOT_ENOUGH_REPLICAS;
            case TIMED_OUT -> REQUEST_TIMED_OUT;
            case STORAGE_ERROR, DISK_FULL -> KAFKA_STORAGE_ERROR;
            case CORRUPT_BATCH -> CORRUPT_MESSAGE;
            case INVALID_BATCH -> INVALID_RECORD;
            case UNSUPPORTED_BATCH_FORMAT -> UNSUPPORTED_FOR_MESSAGE_FORMAT;
            case BATCH_TOO_LARGE -> MESSAGE_TOO_LARGE;
            case OUT_OF_ORDER_SEQUENCE -> OUT_OF_ORDER_SEQUENCE_NUMBER;
            case STALE_PRODUCER_EPOCH -> INVALID_PRODUCER_EPOCH;
            case TOPIC_EXISTS -> TOPIC_ALREADY_EXISTS;
            case INVALID_TOPIC_NAME -> INVALID_TOPIC_EXCEPTION;
            case INVALID_PARTITIONS -> INVALID_PARTITIONS;
            case INVALID_REPLICATION_FACTOR -> INVALID_REPLICATION_FACTOR;
            case INVALID_ASSIGNMENT -> INVALID_REPLICA_ASSIGNMENT;
            case INVALID_SETTING -> INVALID_CONFIG;
            case INVALID_REQUEST -> INVALID_REQUEST;
            case ELECTION_NOT_NEEDED -> ELECTION_NOT_NEEDED;
            case PREFERRED_LEADER_NOT_AVAILABLE -> PREFERRED_LEADER_NOT_AVAILABLE;
            case NO_REPLICA_AVAILABLE -> ELIGIBLE_LEADERS_NOT_AVAILABLE;
            case NOT_CONTROLLER -> NOT_CONTROLLER;
            // These pass between nodes, and never answer a client.
            case STALE_BROKER_EPOCH, DUPLICATE_BROKER, INELIGIBLE_REPLICA -> UNKNOWN_SERVER_ERROR;
        };
    }

    /** For an append that may still commit: the two errors that clients retry, and do not take to mean "not written". */
    static KafkaError ofUnknownOutcome(Failure failure) {
        return failure.code() == ErrorCode.NOT_ENOUGH_REPLICAS ? NOT_ENOUGH_REPLICAS_AFTER_APPEND : REQUEST_TIMED_OUT;
    }

    /** Whether the client has the wrong leader, and can use a hint. */
    boolean asksForLeader() {
        return this == NOT_LEADER_OR_FOLLOWER || this == FENCED_LEADER_EPOCH;
    }
}
