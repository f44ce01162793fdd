package dev.millrace.client;

import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;

/**
 * The result of a call that is under way. It always completes: the call bounds its own time.
 *
 * <p>It completes on the client's I/O thread, so what is chained to it must not wait: use an {@code ...Async} stage for
 * that. Cancelling it does not withdraw the call.
 */
public final class Answer<T> extends CompletableFuture<T> {
    private final Session session;

    Answer(Session session) {
        this.session = session;
    }

    /**
     * Waits like {@link #join}, but throws the failure itself, so that it can be caught by its type.
     *
     * @throws MillraceException if the call fails
     * @throws CancellationException if the thread is interrupted, which it then stays; the call may go on
     * @throws IllegalStateException if the client was closed first, or on the I/O thread, which would wait for itself
     */
    public T await() {
        session.requireMayBlock();
        return Session.resultOf(this);
    }
}
