package dev.millrace.runtime;

import io.netty.buffer.ByteBuf;

/** The events of one lane's links, on the loop. {@code H} is the type of the frame headers that it receives. */
public interface LinkListener<H> {
    default void opened(Link link) {}

    /** The body is valid until this returns; retain it to keep it. */
    void received(Link link, H header, ByteBuf body);

    /** Once for each link that was opened. */
    default void closed(Link link) {}

    /** A dial found nothing listening at the peer's address: its process is gone, not merely slow or cut off. */
    default void refused(int peerId) {}
}
