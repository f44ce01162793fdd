package dev.millrace.grpc;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;

/** Ends the translation of a request that cannot be served. {@link Call#guarded} turns it into the call's status. */
final class BadRequest extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient Failure failure;

    BadRequest(Failure failure) {
        super(failure.message(), null, false, false);
        this.failure = failure;
    }

    BadRequest(String message) {
        this(ErrorCode.INVALID_REQUEST.because(message));
    }

    static void unless(boolean condition, String message) {
        if (!condition) {
            throw new BadRequest(message);
        }
    }

    static <T> T unlessOk(Result<T> result) {
        if (!result.isOk()) {
            throw new BadRequest(result.failure());
        }
        return result.value();
    }

    Failure failure() {
        return failure;
    }
}
