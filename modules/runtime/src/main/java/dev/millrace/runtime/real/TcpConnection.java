package dev.millrace.runtime.real;

import dev.millrace.runtime.Network.Connection;
import dev.millrace.runtime.Network.Receiver;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.DecoderException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.NotYetConnectedException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Joins a channel to its {@link Receiver}. What is sent in one turn of the loop leaves in one gathering write. */
@SuppressWarnings("FutureReturnValueIgnored") // Failures arrive at exceptionCaught.
final class TcpConnection extends ChannelInboundHandlerAdapter implements Connection {
    private static final Logger log = LoggerFactory.getLogger(TcpConnection.class);

    private final NettyLoop loop;
    private final SocketChannel channel;
    private final FrameReader reader;
    private final Function<Connection, Receiver> onOpened;
    private final Runnable flush = this::flush;
    private @Nullable Receiver receiver;
    private String remoteHost = "an unknown address";
    private boolean flushIsDue;

    TcpConnection(NettyLoop loop, SocketChannel channel, FrameReader reader, Function<Connection, Receiver> onOpened) {
        this.loop = loop;
        this.channel = channel;
        this.reader = reader;
        this.onOpened = onOpened;
    }

    @Override
    public void send(byte[] head, ByteBuf body) {
        if (!channel.isActive()) {
            body.release();
            return;
        }
        ByteBuf start = channel.alloc().directBuffer(Integer.BYTES + head.length);
        channel.write(start.writeInt(head.length + body.readableBytes()).writeBytes(head), channel.voidPromise());
        if (body.isReadable()) {
            channel.write(body, channel.voidPromise());
        } else {
            body.release();
        }
        if (!flushIsDue) {
            flushIsDue = true;
            loop.flushAfterTasks(flush);
        }
    }

    private void flush() {
        flushIsDue = false;
        channel.flush();
    }

    @Override
    public void allowFrames(int maxBytes) {
        reader.setMaxFrameBytes(maxBytes);
    }

    @Override
    public long receivedBytes() {
        return reader.receivedBytes();
    }

    @Override
    public String remoteHost() {
        return remoteHost;
    }

    @Override
    public void close() {
        channel.flush().close();
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        InetSocketAddress remote = channel.remoteAddress();
        if (remote != null) {
            remoteHost = remote.getHostString();
        }
        loop.runGuarded(() -> receiver = onOpened.apply(this));
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf frame = (ByteBuf) message;
        Receiver to = receiver;
        if (to != null) {
            loop.runGuarded(() -> to.received(frame));
        }
        frame.release();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        if (receiver != null) {
            loop.runGuarded(receiver::closed);
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        // The epoll transport reports ENOTCONN as NotYetConnectedException, which is not an IOException.
        if (cause instanceof IOException
                || cause instanceof DecoderException
                || cause instanceof NotYetConnectedException) {
            log.debug("Closed the peer connection with {}: {}", remoteHost, cause.toString());
        } else {
            loop.fail(cause);
        }
        channel.close();
    }
}
