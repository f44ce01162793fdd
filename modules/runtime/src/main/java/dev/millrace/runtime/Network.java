package dev.millrace.runtime;

import dev.millrace.proto.Address;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Connections that carry ordered frames of bytes; protocol code uses them through {@link Peers}. Callbacks run on the
 * loop, never inside the call that asked for them, and one that throws stops the node.
 */
public interface Network {
    /** The largest frame that a new connection takes, until {@link Connection#allowFrames} is called. */
    int FIRST_FRAME_BYTES_MAX = 4096;

    /** One end of a connection. */
    interface Connection {
        /** Sends one frame, made of both parts, and takes over the body's reference. Does nothing once closed. */
        void send(byte[] head, ByteBuf body);

        /** Sets the largest frame that this end takes. A larger one closes the connection. */
        void allowFrames(int maxBytes);

        /** Grows as bytes arrive, even in the middle of a frame. */
        long receivedBytes();

        /** The other end, for messages. */
        String remoteHost();

        /** Frames already sent still leave if they can do so at once. No more are received. */
        void close();
    }

    /** The events of one connection. */
    interface Receiver {
        /** The frame is valid until this returns; retain it to keep it. */
        void received(ByteBuf frame);

        /** Once, whichever end closed. */
        void closed();
    }

    /** A port that takes connections. Closing it leaves those that it took open. */
    interface Port {
        /** With the port that was chosen, if 0 was asked for. */
        Address address();

        void close();
    }

    /** Why no connection was made. */
    enum ConnectFailure {
        /** The host answered that nothing listens there. */
        REFUSED,
        /** No answer in time, no route, or no such name. */
        UNREACHABLE
    }

    /** May block, so it is for a node that is starting. An empty host means every interface. */
    Port listen(Address address, Function<Connection, Receiver> onAccepted) throws IOException;

    /** Exactly one of the callbacks runs. */
    void connect(
            Address address,
            int timeoutMs,
            Function<Connection, Receiver> onConnected,
            Consumer<ConnectFailure> onFailed);
}
