package dev.millrace.client.internal.transport;

import dev.millrace.proto.Address;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.Error;
import io.grpc.MethodDescriptor;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One thread, its clock, and calls to nodes. Methods are for that thread unless they say otherwise. */
public interface Transport extends Executor {
    long NO_TIMEOUT = 0;

    interface Timer {
        void cancel();
    }

    interface Call<Q> {
        /** Unless the method takes a stream of requests, the first is also the last. */
        void send(Q request);

        /** No more requests follow. Answers may. */
        void halfClose();

        /** Holds back answers, and in time the node, until {@link #resume}. */
        void pause();

        void resume();

        /** The listener hears nothing more. */
        void cancel();
    }

    /** Runs on the transport's thread, and never inside a method of the transport or of a call. */
    interface Listener<A> {
        void onAnswer(A answer);

        /** The call has failed, or its stream of answers has ended. Not called after the one answer of a unary call. */
        void onEnd(Error error);
    }

    /** From any thread. Tasks run in order, and never inside this call. */
    @Override
    void execute(Runnable task);

    /** From any thread. Starts the operation as a task. */
    default <T extends @Nullable Object> CompletableFuture<T> start(Supplier<CompletableFuture<T>> operation) {
        return CompletableFuture.completedFuture(operation).thenComposeAsync(Supplier::get, this);
    }

    /** From any thread. */
    boolean isOwnThread();

    /** From any thread. It never goes back, and has nothing to do with the time of day. */
    long nowMs();

    Timer schedule(long delayMs, Runnable task);

    <Q, A> Call<Q> open(Address node, MethodDescriptor<Q, A> method, long timeoutMs, Listener<A> listener);

    /** Later calls to the node go over a new connection. Those that are open go on. */
    void reconnect(Address node);

    /** The error for a node that gave no answer of its own. */
    static Error noAnswer(Address node, String cause, boolean mayHaveArrived) {
        return ApiErrors.toError(ErrorCode.TIMED_OUT.because("no answer from " + node + ": " + cause), mayHaveArrived);
    }
}
