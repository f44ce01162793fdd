package dev.millrace.records;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;

/** A batch cannot be read. Reading one that has passed {@link BatchValidator} and is intact never throws this. */
public final class MalformedBatchException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient Failure failure;

    MalformedBatchException(ErrorCode code, String message) {
        this(code.because(message));
    }

    MalformedBatchException(Failure failure) {
        super(failure.message());
        this.failure = failure;
    }

    static MalformedBatchException invalid(String message) {
        return new MalformedBatchException(ErrorCode.INVALID_BATCH, message);
    }

    public Failure failure() {
        return failure;
    }
}
