package dev.millrace.chaos.sim.rpc;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import dev.millrace.chaos.sim.rpc.Frame.Kind;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.v1.Error;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import io.grpc.MethodDescriptor;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;

/** The client's side of one call. */
final class ClientCall<Q, A> implements Transport.Call<Q> {
    private final Loop loop;
    private final Channel channel;
    private final int id;
    private final MethodDescriptor<Q, A> method;
    private final Transport.Listener<A> listener;
    private final Consumer<Object> eavesdropper;
    private final Queue<Frame> unread = new ArrayDeque<>();
    private Timer deadline = () -> {};
    private int readBytes;
    private boolean paused;
    private boolean ended;

    ClientCall(
            Loop loop,
            Channel channel,
            int id,
            MethodDescriptor<Q, A> method,
            Transport.Listener<A> listener,
            Consumer<Object> eavesdropper) {
        this.loop = loop;
        this.channel = channel;
        this.id = id;
        this.method = method;
        this.listener = listener;
        this.eavesdropper = eavesdropper;
    }

    void start(long timeoutMs) {
        channel.send(new Frame(Kind.OPEN, id, timeoutMs, ByteString.copyFromUtf8(method.getFullMethodName())));
        if (timeoutMs != Transport.NO_TIMEOUT) {
            deadline = loop.schedule(timeoutMs, () -> fail("the deadline passed", true));
        }
    }

    @Override
    public void send(Q request) {
        if (!ended) {
            eavesdropper.accept(request);
            Kind kind = method.getType().clientSendsOneMessage() ? Kind.LAST_REQUEST : Kind.REQUEST;
            channel.send(new Frame(kind, id, 0, ((MessageLite) request).toByteString()));
        }
    }

    @Override
    public void halfClose() {
        if (!ended) {
            channel.send(Frame.of(Kind.HALF_CLOSE, id));
        }
    }

    @Override
    public void pause() {
        paused = true;
    }

    @Override
    public void resume() {
        paused = false;
        loop.execute(this::deliver);
    }

    @Override
    public void cancel() {
        if (!ended) {
            channel.send(Frame.of(Kind.CANCEL, id));
            end();
        }
    }

    void received(Frame frame) {
        unread.add(frame);
        deliver();
    }

    void fail(String cause, boolean mayHaveArrived) {
        if (!ended) {
            cancel();
            listener.onEnd(Transport.noAnswer(channel.node(), cause, mayHaveArrived));
        }
    }

    private void deliver() {
        while (!ended && !paused && !unread.isEmpty()) {
            Frame frame = unread.remove();
            if (frame.kind() == Kind.ANSWER) {
                answer(frame.body());
            } else {
                end();
                listener.onEnd(errorIn(frame));
            }
        }
    }

    private void answer(ByteString bytes) {
        readBytes += bytes.size();
        if (method.getType().serverSendsOneMessage()) {
            end();
        } else if (readBytes >= Frame.WINDOW_BYTES / 2) {
            channel.send(new Frame(Kind.READ, id, readBytes, ByteString.EMPTY));
            readBytes = 0;
        }
        A answer = method.parseResponse(bytes.newInput());
        eavesdropper.accept(answer);
        listener.onAnswer(answer);
    }

    private Error errorIn(Frame end) {
        try {
            return end.body().isEmpty()
                    ? Transport.noAnswer(channel.node(), "the call ended with status " + end.number(), true)
                    : Error.parseFrom(end.body());
        } catch (InvalidProtocolBufferException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void end() {
        ended = true;
        deadline.cancel();
        channel.forget(id);
    }
}
