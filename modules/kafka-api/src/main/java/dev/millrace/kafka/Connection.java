package dev.millrace.kafka;

import dev.millrace.kafka.ResponseWriter.Frame;
import dev.millrace.runtime.BrokenInvariant;
import dev.millrace.runtime.Loop;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.DecoderException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * One client's socket. Requests begin in the order of their arrival without waiting for each other, and are answered in
 * that order. One that would pass a limit waits in the backlog, and reads pause until the backlog is empty.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches exceptionCaught, and a close cannot fail.
final class Connection extends ChannelInboundHandlerAdapter {
    static final int MAX_REQUESTS = 1024;

    /** Of kept requests, room reserved for answers, and answers that the socket has not taken. */
    static final long MAX_HELD_BYTES = 64 << 20;

    private final Channel channel;
    private final String listener;
    private final Loop loop;
    private final Dispatcher dispatcher;
    private final Traffic traffic;
    private final Queue<ByteBuf> backlog = new ArrayDeque<>();
    private final Queue<Exchange> exchanges = new ArrayDeque<>();
    private final Runnable turn = this::takeTurn;
    private long heldBytes;
    private long lastActiveMs;
    private boolean turnIsDue;
    private boolean closedHere;

    Connection(Channel channel, String listener, Loop loop, Dispatcher dispatcher, Traffic traffic) {
        this.channel = channel;
        this.listener = listener;
        this.loop = loop;
        this.dispatcher = dispatcher;
        this.traffic = traffic;
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        lastActiveMs = loop.nowMs();
        traffic.opened(this);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        var frame = (ByteBuf) message;
        if (closedHere) {
            frame.release();
            return;
        }
        lastActiveMs = loop.nowMs();
        traffic.received(Integer.BYTES + frame.readableBytes());
        backlog.add(frame);
        try {
            admit();
        } catch (RuntimeException | Error e) {
            loop.fail(e); // as if a task had thrown it
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        traffic.closed(this);
        exchanges.forEach(Exchange::abandon);
        wake();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof DecoderException) {
            hangUp(cause.getMessage() + "; is this a Kafka client, without TLS?");
        } else if (cause instanceof IOException) {
            channel.close();
        } else if (cause instanceof BrokenInvariant) {
            loop.fail(cause);
        } else {
            hangUp(cause.toString());
        }
    }

    String listener() {
        return listener;
    }

    String clientHost() {
        return channel.remoteAddress() instanceof InetSocketAddress address
                ? "/" + address.getAddress().getHostAddress()
                : "";
    }

    ByteBufAllocator allocator() {
        return channel.alloc();
    }

    /** A client that waits for an answer is not idle: a join may take as long as its group's slowest member. */
    boolean isIdleSince(long timeMs) {
        return lastActiveMs <= timeMs && exchanges.isEmpty();
    }

    /** Gives the exchange its place in the order of answers. */
    void begin(Exchange exchange) {
        exchanges.add(exchange);
    }

    void requestKept(int bytes) {
        heldBytes += bytes;
        traffic.requestKept(bytes);
    }

    int reserve(int wantedBytes) {
        int bytes = traffic.roomForAnswer(wantedBytes);
        heldBytes += bytes;
        return bytes;
    }

    void answered(int keptBytes, int reservedBytes, int answerBytes) {
        heldBytes += (long) answerBytes - keptBytes - reservedBytes;
        traffic.answered(keptBytes, answerBytes);
        wake();
    }

    /** Sends answers and takes up requests after the events that are ready now, so that they share one write. */
    void wake() {
        if (!turnIsDue) {
            turnIsDue = true;
            loop.execute(turn);
        }
    }

    void hangUp(String cause) {
        if (!closedHere) {
            traffic.hungUp(String.valueOf(channel.remoteAddress()), cause);
            close();
        }
    }

    /** Sends what is ready, as far as the socket takes it at once, and drops the rest. */
    void close() {
        closedHere = true;
        backlog.forEach(ByteBuf::release);
        backlog.clear();
        sendReady();
        channel.close();
    }

    private void takeTurn() {
        sendReady();
        turnIsDue = false;
        admit();
    }

    private void admit() {
        while (!backlog.isEmpty() && hasRoomFor(backlog.element())) {
            ByteBuf frame = backlog.remove();
            try {
                // A producer that wants no answers may close as soon as it has written. Its records still count.
                if (channel.isActive() || Dispatcher.isProduce(frame)) {
                    dispatcher.dispatch(frame, this);
                }
            } finally {
                frame.release();
            }
        }
        if (channel.config().isAutoRead() != backlog.isEmpty() && channel.isActive()) {
            channel.config().setAutoRead(backlog.isEmpty());
        }
    }

    private boolean hasRoomFor(ByteBuf frame) {
        return exchanges.size() < MAX_REQUESTS
                && heldBytes < MAX_HELD_BYTES
                && (!Dispatcher.isProduce(frame) || traffic.admitsProduce(this));
    }

    /** Sends the answers that no unanswered request is ahead of. With the socket gone, drops every answer instead. */
    private void sendReady() {
        boolean open = channel.isActive();
        long bytes = 0;
        for (var pending = exchanges.iterator(); pending.hasNext(); ) {
            Frame frame = pending.next().response();
            if (frame != null) {
                pending.remove();
                bytes += frame.sizeBytes();
                frame.pieces().forEach(open ? this::write : ByteBuf::release);
            } else if (open) {
                break;
            }
        }
        long total = bytes;
        if (open && total > 0) {
            channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(write -> letGo(total, write.isSuccess()));
        } else {
            letGo(total, false);
        }
    }

    private void write(ByteBuf piece) {
        channel.write(piece, channel.voidPromise());
    }

    private void letGo(long bytes, boolean sent) {
        heldBytes -= bytes;
        if (sent) {
            lastActiveMs = loop.nowMs();
        }
        traffic.letGo(bytes, sent);
        if (!backlog.isEmpty()) {
            wake();
        }
    }
}
