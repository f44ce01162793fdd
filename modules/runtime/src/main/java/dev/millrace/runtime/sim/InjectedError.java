package dev.millrace.runtime.sim;

import java.io.IOException;

/** The I/O error of a simulated disk that is full or failing. Its message is the one Linux gives. */
public final class InjectedError extends IOException {
    private static final long serialVersionUID = 1;

    private InjectedError(String message) {
        super(message);
    }

    static InjectedError noSpace() {
        return new InjectedError("No space left on device");
    }

    static InjectedError inputOutput() {
        return new InjectedError("Input/output error");
    }
}
