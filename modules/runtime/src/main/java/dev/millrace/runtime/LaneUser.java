package dev.millrace.runtime;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;

/** Whoever a link's frames are for, and how their headers are read. */
record LaneUser<H>(Lane lane, Parser<H> headers, LinkListener<H> listener) {
    void deliver(Link link, ByteBuffer header, ByteBuf body) throws InvalidProtocolBufferException {
        listener.received(link, headers.parseFrom(header), body);
    }
}
