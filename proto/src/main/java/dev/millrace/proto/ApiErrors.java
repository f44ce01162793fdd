package dev.millrace.proto;

import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.millrace.proto.v1.Error;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.util.Optional;

/** Converts between a {@link Failure} and the forms that it takes in the public API: an error message, or a status. */
public final class ApiErrors {
    /** A status travels in trailers, twice over and escaped, and clients take only 8 KiB of those. */
    private static final int STATUS_MESSAGE_CHARS_MAX = 500;

    private static final int STATUS_RECORDS_MAX = 100;

    private ApiErrors() {}

    public static Error toError(Failure failure, boolean outcomeUnknown) {
        return Error.newBuilder()
                .setReason(failure.code().name())
                .setMessage(failure.message())
                .setRetriable(failure.code().isRetriable())
                .setOutcomeUnknown(outcomeUnknown)
                .addAllRecordIndexes(failure.records())
                .build();
    }

    /** A reason from a later version becomes a general code that is as retriable, and is kept in the message. */
    public static Failure toFailure(Error error) {
        try {
            return new Failure(ErrorCode.valueOf(error.getReason()), error.getMessage(), error.getRecordIndexesList());
        } catch (IllegalArgumentException unknownReason) {
            ErrorCode general = error.getRetriable() ? ErrorCode.LEADER_NOT_AVAILABLE : ErrorCode.INVALID_REQUEST;
            return general.because(error.getReason() + ": " + error.getMessage());
        }
    }

    /** The status that ends a call, with the error as its detail. */
    public static StatusRuntimeException toStatus(Failure failure, boolean outcomeUnknown) {
        return toStatus(toError(failure, outcomeUnknown));
    }

    public static StatusRuntimeException toStatus(Error error) {
        String message = error.getMessage();
        Error brief = error.toBuilder()
                .setMessage(
                        message.length() <= STATUS_MESSAGE_CHARS_MAX
                                ? message
                                : message.substring(0, STATUS_MESSAGE_CHARS_MAX) + "...")
                .clearRecordIndexes()
                .addAllRecordIndexes(error.getRecordIndexesList().stream()
                        .limit(STATUS_RECORDS_MAX)
                        .toList())
                .build();
        return StatusProto.toStatusRuntimeException(com.google.rpc.Status.newBuilder()
                .setCode(statusCode(toFailure(error).code()).value())
                .setMessage(brief.getMessage())
                .addDetails(Any.pack(brief))
                .build());
    }

    /** The error that a failed call carries. Empty if the transport ended the call: then its outcome is unknown. */
    public static Optional<Error> errorOf(Throwable thrown) {
        com.google.rpc.Status status = StatusProto.fromThrowable(thrown);
        if (status == null) {
            return Optional.empty();
        }
        try {
            for (Any detail : status.getDetailsList()) {
                if (detail.is(Error.class)) {
                    return Optional.of(detail.unpack(Error.class));
                }
            }
            return Optional.empty();
        } catch (InvalidProtocolBufferException damaged) {
            return Optional.empty();
        }
    }

    private static Status.Code statusCode(ErrorCode code) {
        return switch (code) {
            case UNKNOWN_TOPIC_OR_PARTITION, UNKNOWN_GROUP -> Status.Code.NOT_FOUND;
            case TOPIC_EXISTS, INSTANCE_IN_USE -> Status.Code.ALREADY_EXISTS;
            case OFFSET_OUT_OF_RANGE -> Status.Code.OUT_OF_RANGE;
            case DISK_FULL, GROUP_FULL -> Status.Code.RESOURCE_EXHAUSTED;
            case TIMED_OUT -> Status.Code.DEADLINE_EXCEEDED;
            case UNKNOWN_MEMBER, FENCED_MEMBER, STALE_MEMBER_EPOCH, ILLEGAL_GENERATION -> Status.Code.ABORTED;
            case FENCED_LEADER_EPOCH,
                    LOG_DIVERGED,
                    OUT_OF_ORDER_SEQUENCE,
                    STALE_PRODUCER_EPOCH,
                    POLICY_VIOLATION,
                    GROUP_NOT_EMPTY,
                    GROUP_SUBSCRIBED_TO_TOPIC,
                    FENCED_INSTANCE,
                    INCONSISTENT_GROUP_PROTOCOL -> Status.Code.FAILED_PRECONDITION;
            default -> code.isRetriable() ? Status.Code.UNAVAILABLE : Status.Code.INVALID_ARGUMENT;
        };
    }
}
