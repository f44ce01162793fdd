package dev.millrace.kafka;

import dev.millrace.proto.Failure;

/** Errors of the group APIs. Clients take any that they do not expect from an API to be fatal. */
final class GroupErrors {
    private GroupErrors() {}

    /** For the failure of a whole call. Trouble with the offsets topic is put as trouble with the coordinator. */
    static KafkaError of(Failure failure) {
        return switch (failure.code()) {
            case NOT_COORDINATOR, COORDINATOR_LOADING, REBALANCE_IN_PROGRESS -> KafkaError.of(failure);
            default -> failure.code().isRetriable() ? KafkaError.COORDINATOR_NOT_AVAILABLE : KafkaError.of(failure);
        };
    }

    /** For a call of a classic member, which knows only that it must join again, with its id or without. */
    static KafkaError ofClassic(Failure failure) {
        return switch (failure.code()) {
            case UNKNOWN_GROUP, FENCED_MEMBER -> KafkaError.UNKNOWN_MEMBER_ID;
            case STALE_MEMBER_EPOCH -> KafkaError.ILLEGAL_GENERATION;
            default -> of(failure);
        };
    }
}
