package dev.millrace.proto;

import dev.millrace.proto.peer.PeerFailure;

/** An expected way for an operation to end badly. The message is for people. */
public record Failure(ErrorCode code, String message) {
    public static Failure of(PeerFailure failure) {
        return new Failure(ErrorCode.valueOf(failure.getCode()), failure.getMessage());
    }

    public PeerFailure toProto() {
        return PeerFailure.newBuilder().setCode(code.name()).setMessage(message).build();
    }

    public <T> Result<T> asResult() {
        return new Result.Failed<>(this);
    }

    @Override
    public String toString() {
        return code + ": " + message;
    }
}
