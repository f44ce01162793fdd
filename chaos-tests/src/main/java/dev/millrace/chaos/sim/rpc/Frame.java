package dev.millrace.chaos.sim.rpc;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.millrace.runtime.Network;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.List;

/** One step of one call. What the number and the body mean depends on the kind. */
record Frame(Kind kind, int callId, long number, ByteString body) {
    /** How many bytes of a call's answers may be unread. Far below the real window, so that short runs fill it. */
    static final int WINDOW_BYTES = 64 << 10;

    static final int BYTES_MAX = 64 << 20;

    private static final int HEAD_BYTES = 1 + Integer.BYTES + Long.BYTES;
    private static final List<Kind> KINDS = List.of(Kind.values());

    enum Kind {
        /** With the time-out, and the method's name. */
        OPEN,
        REQUEST,
        LAST_REQUEST,
        /** No more requests follow. */
        HALF_CLOSE,
        /** With the bytes of answers that the client has read since it last said. */
        READ,
        CANCEL,
        ANSWER,
        /** With the status code, and the API's error if there is one. */
        END,
        /** Of no call. The node sends it back. */
        PING
    }

    static Frame of(Kind kind, int callId) {
        return new Frame(kind, callId, 0, ByteString.EMPTY);
    }

    static Frame parse(ByteBuf bytes) {
        return new Frame(
                KINDS.get(bytes.readByte()),
                bytes.readInt(),
                bytes.readLong(),
                UnsafeByteOperations.unsafeWrap(ByteBufUtil.getBytes(bytes)));
    }

    void sendOver(Network.Connection connection) {
        ByteBuffer bytes = ByteBuffer.allocate(HEAD_BYTES + body.size());
        body.copyTo(bytes.put((byte) KINDS.indexOf(kind)).putInt(callId).putLong(number));
        connection.send(bytes.array(), Unpooled.EMPTY_BUFFER);
    }
}
