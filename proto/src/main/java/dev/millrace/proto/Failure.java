package dev.millrace.proto;

import dev.millrace.proto.peer.PeerFailure;
import java.util.List;

/**
 * An expected way for an operation to end badly.
 *
 * @param message for people
 * @param records where a write is refused for some of its records: their indexes in it, rising. There may be others
 */
public record Failure(ErrorCode code, String message, List<Integer> records) {
    /** The most records that a refusal of one batch names. */
    public static final int RECORDS_MAX = 1_000;

    public Failure(ErrorCode code, String message) {
        this(code, message, List.of());
    }

    public static Failure of(PeerFailure failure) {
        return new Failure(ErrorCode.valueOf(failure.getCode()), failure.getMessage(), failure.getRecordsList());
    }

    public PeerFailure toProto() {
        return PeerFailure.newBuilder()
                .setCode(code.name())
                .setMessage(message)
                .addAllRecords(records)
                .build();
    }

    /** The same failure, laid to the records at these indexes. */
    public Failure about(List<Integer> indexes) {
        return new Failure(code, message, List.copyOf(indexes));
    }

    public <T> Result<T> asResult() {
        return new Result.Failed<>(this);
    }

    @Override
    public String toString() {
        return code + ": " + message;
    }
}
