package dev.millrace.client.internal.transport;

import dev.millrace.proto.Address;
import io.grpc.CallOptions;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.netty.NettyChannelBuilder;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The real transport. One event loop runs both the sockets and the protocol logic, so nothing is handed between them. */
public final class GrpcTransport implements Transport, AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(GrpcTransport.class);

    private static final int WINDOW_BYTES = 4 << 20;
    private static final int MAX_ANSWER_BYTES = 256 << 20;
    private static final WriteBufferWaterMark WATERMARKS = new WriteBufferWaterMark(1 << 20, 2 << 20);
    /** For a connection that dies under an idle subscription. The metadata watch finds failed nodes far sooner. */
    private static final long KEEPALIVE_SECONDS = 30;

    private final EventLoopGroup group = new MultiThreadIoEventLoopGroup(
            1, new DefaultThreadFactory("millrace-client", true), NioIoHandler.newFactory());
    private final EventLoop loop = group.next();
    private final Map<Address, ManagedChannel> channels = new HashMap<>();
    private final List<ManagedChannel> draining = new ArrayList<>();
    private boolean closed;

    @Override
    public void execute(Runnable task) {
        try {
            loop.execute(() -> run(task));
        } catch (RejectedExecutionException e) {
            log.debug("Dropped a task, as the client is closed", e);
        }
    }

    @Override
    public boolean isOwnThread() {
        return loop.inEventLoop();
    }

    @Override
    public long nowMs() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }

    @Override
    public Timer schedule(long delayMs, Runnable task) {
        var scheduled = loop.schedule(() -> run(task), delayMs, TimeUnit.MILLISECONDS);
        return () -> scheduled.cancel(false);
    }

    private void run(Runnable task) {
        if (!closed) {
            task.run();
        }
    }

    @Override
    public <Q, A> Call<Q> open(Address node, MethodDescriptor<Q, A> method, long timeoutMs, Listener<A> listener) {
        ManagedChannel known = channels.get(node);
        if (known != null && known.getState(false) == ConnectivityState.TRANSIENT_FAILURE) {
            reconnect(node); // gRPC would wait for seconds before it tried again.
        }
        CallOptions options = timeoutMs == NO_TIMEOUT
                ? CallOptions.DEFAULT
                : CallOptions.DEFAULT.withDeadlineAfter(timeoutMs, TimeUnit.MILLISECONDS);
        ManagedChannel channel = channels.computeIfAbsent(node, this::connect);
        return GrpcCall.start(
                this, node, method.getType(), channel.newCall(SharingMarshaller.applyTo(method), options), listener);
    }

    @Override
    public void reconnect(Address node) {
        draining.removeIf(ManagedChannel::isTerminated);
        ManagedChannel channel = channels.remove(node);
        if (channel != null) {
            draining.add(channel.shutdown());
        }
    }

    private ManagedChannel connect(Address node) {
        return NettyChannelBuilder.forAddress(node.host(), node.port())
                .eventLoopGroup(group)
                .channelType(NioSocketChannel.class)
                .withOption(ChannelOption.WRITE_BUFFER_WATER_MARK, WATERMARKS)
                .usePlaintext()
                .directExecutor()
                .disableRetry()
                .disableServiceConfigLookUp()
                .flowControlWindow(WINDOW_BYTES)
                .maxInboundMessageSize(MAX_ANSWER_BYTES)
                .keepAliveTime(KEEPALIVE_SECONDS, TimeUnit.SECONDS)
                .build();
    }

    /** From any other thread. Ends every call without a word to its listener, and waits for the thread to stop. */
    @Override
    public void close() {
        execute(() -> {
            closed = true;
            channels.values().forEach(ManagedChannel::shutdownNow);
            draining.forEach(ManagedChannel::shutdownNow);
        });
        group.shutdownGracefully(10, 2_000, TimeUnit.MILLISECONDS).awaitUninterruptibly();
    }
}
