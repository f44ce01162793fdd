package dev.millrace.runtime;

import com.google.protobuf.MessageLite;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/** A connection to a peer that has passed the handshake. Frames arrive in order, or the link closes. */
public interface Link {
    /** The largest frame, header and body together. */
    int FRAME_BYTES_MAX = 128 << 20;

    int peerId();

    /**
     * Sends a frame, and takes over the body's reference. Frames sent in one turn of the loop leave together. On a
     * closed link it does nothing. Senders bound what they have in flight: the link queues whatever it is given.
     */
    void send(MessageLite header, ByteBuf body);

    default void send(MessageLite header) {
        send(header, Unpooled.EMPTY_BUFFER);
    }

    /** The listener hears {@code closed} later, and no frame in between. */
    void close();
}
