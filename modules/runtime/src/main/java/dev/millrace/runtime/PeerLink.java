package dev.millrace.runtime;

import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import dev.millrace.proto.peer.Handshake;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a peer, from its handshake to its close. A frame is the header's length in four bytes, the header
 * and the body. The first header each way is a {@link Handshake}. An empty frame is a ping.
 */
final class PeerLink implements Link, Network.Receiver {
    /** Silence is counted in ticks and not in time, so that a pause of this node's own counts as one tick. */
    private static final int SILENT_TICKS_MAX = 6;

    private static final byte[] PING = {};

    private final Switchboard switchboard;
    private final Network.Connection connection;
    private final Consumer<PeerLink> onClosed;
    private final long connectedAtMs;
    /** Known from the start on a link that this node dialled, and from the handshake on one that it accepted. */
    private @Nullable LaneUser<?> user;

    private int peerId;
    private @Nullable Handshake theirs;
    private boolean opened;
    private boolean closing;
    private boolean sentSinceTick;
    private long receivedBytesAtTick;
    private int silentTicks;

    private PeerLink(Switchboard switchboard, Network.Connection connection, Consumer<PeerLink> onClosed) {
        this.switchboard = switchboard;
        this.connection = connection;
        this.onClosed = onClosed;
        this.connectedAtMs = switchboard.nowMs();
    }

    static PeerLink accepted(Switchboard switchboard, Network.Connection connection) {
        PeerLink link = new PeerLink(switchboard, connection, closed -> {});
        switchboard.add(link);
        if (switchboard.isClosed()) {
            link.close();
        }
        return link;
    }

    static PeerLink dialled(
            Switchboard switchboard,
            Network.Connection connection,
            int peerId,
            LaneUser<?> user,
            Consumer<PeerLink> onClosed) {
        PeerLink link = new PeerLink(switchboard, connection, onClosed);
        link.peerId = peerId;
        link.user = user;
        switchboard.add(link);
        link.send(switchboard.handshakeTo(peerId, user.lane().name()));
        return link;
    }

    @Override
    public int peerId() {
        return peerId;
    }

    boolean wasOpened() {
        return opened;
    }

    long ageMs() {
        return switchboard.nowMs() - connectedAtMs;
    }

    @Override
    public void send(MessageLite header, ByteBuf body) {
        int headerBytes = header.getSerializedSize();
        if ((long) headerBytes + body.readableBytes() > FRAME_BYTES_MAX) {
            throw new BrokenInvariant("a frame of " + headerBytes + " + " + body.readableBytes() + " bytes for node "
                    + peerId + " is over the limit of " + FRAME_BYTES_MAX);
        }
        byte[] head = new byte[Integer.BYTES + headerBytes];
        ByteBuffer.wrap(head).putInt(headerBytes);
        try {
            header.writeTo(CodedOutputStream.newInstance(head, Integer.BYTES, headerBytes));
        } catch (IOException e) {
            throw new IllegalStateException("a header outgrew its own size of " + headerBytes + " bytes", e);
        }
        sentSinceTick = true;
        connection.send(head, body);
    }

    @Override
    public void close() {
        closing = true;
        connection.close();
    }

    @Override
    public void received(ByteBuf frame) {
        if (!frame.isReadable()) {
            return;
        }
        int headerBytes = frame.readableBytes() < Integer.BYTES ? -1 : frame.readInt();
        if (headerBytes < 0 || headerBytes > frame.readableBytes()) {
            drop("it sent a frame whose header does not fit in it");
            return;
        }
        ByteBuffer header = frame.nioBuffer(frame.readerIndex(), headerBytes);
        try {
            if (opened && user != null) {
                user.deliver(this, header, frame.skipBytes(headerBytes).slice());
            } else {
                shakeHands(Handshake.parseFrom(header));
            }
        } catch (InvalidProtocolBufferException e) {
            drop("it sent a header that does not parse: " + e.getMessage());
        }
    }

    private void shakeHands(Handshake handshake) {
        theirs = handshake;
        if (user == null) {
            peerId = handshake.getNodeId();
            user = switchboard.userOf(handshake.getLane());
            // A peer that is objected to is answered as well, so that it can name the cause in its own log.
            if (user != null || switchboard.objectionTo(handshake, peerId).isPresent()) {
                send(switchboard.handshakeTo(peerId, handshake.getLane()));
            }
        }
        checkPeer();
        if (user == null) {
            close();
        } else if (!handshake.getLane().equals(user.lane().name())) {
            drop("it answered for lane " + Text.quote(handshake.getLane()));
        } else if (!closing) {
            opened = true;
            connection.allowFrames(Integer.BYTES + FRAME_BYTES_MAX);
            user.listener().opened(this);
        }
    }

    /** Closes the link if the peer's handshake does not agree with what this node now knows. */
    void checkPeer() {
        Optional.ofNullable(theirs)
                .flatMap(handshake -> switchboard.objectionTo(handshake, peerId))
                .ifPresent(this::drop);
    }

    void tick() {
        long receivedBytes = connection.receivedBytes();
        silentTicks = opened && receivedBytes != receivedBytesAtTick ? 0 : silentTicks + 1;
        receivedBytesAtTick = receivedBytes;
        if (silentTicks >= SILENT_TICKS_MAX) {
            drop((opened ? "it has been silent for " : "it has not shaken hands in ")
                    + SILENT_TICKS_MAX * Switchboard.TICK_MS + " ms");
        } else if (opened && !sentSinceTick) {
            connection.send(PING, Unpooled.EMPTY_BUFFER);
        }
        sentSinceTick = false;
    }

    private void drop(String reason) {
        if (!closing) {
            String peer = user == null && theirs == null ? "a stranger" : "node " + peerId;
            switchboard.complain("Closed a link with " + peer + " at " + connection.remoteHost() + ": " + reason);
            close();
        }
    }

    @Override
    public void closed() {
        closing = true;
        switchboard.remove(this);
        if (opened && user != null && !switchboard.isClosed()) {
            user.listener().closed(this);
        }
        onClosed.accept(this);
    }
}
