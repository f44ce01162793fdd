package dev.millrace.runtime.real;

import dev.millrace.proto.Address;
import dev.millrace.runtime.Network;
import dev.millrace.runtime.Worker;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/** Frames over TCP, each behind its length in four bytes. */
@SuppressWarnings("FutureReturnValueIgnored") // Outcomes arrive through listeners and channel events.
public final class TcpNetwork implements Network {
    private final NettyLoop loop;
    /** One for each name, so that a look-up that hangs holds up no other peer. */
    private final Map<String, Worker> resolvers = new HashMap<>();

    public TcpNetwork(NettyLoop loop) {
        this.loop = loop;
    }

    @Override
    public Port listen(Address address, Function<Connection, Receiver> onAccepted) throws IOException {
        InetSocketAddress local = address.host().isEmpty()
                ? new InetSocketAddress(address.port())
                : new InetSocketAddress(address.host(), address.port());
        if (local.isUnresolved()) {
            throw new IOException("cannot listen on " + address + ": the host name does not resolve");
        }
        // ServerBootstrap.bind would queue a task, which the loop cannot wait for. These two steps finish in the call.
        ChannelFuture step = new ServerBootstrap()
                .group(loop.eventLoop())
                .channel(loop.serverChannelType())
                .option(ChannelOption.SO_REUSEADDR, true)
                .childHandler(initializer(onAccepted))
                .register()
                .awaitUninterruptibly();
        Channel channel = step.channel();
        if (step.isSuccess()) {
            step = channel.bind(local).awaitUninterruptibly();
        }
        if (!step.isSuccess()) {
            channel.close();
            throw new IOException(
                    "cannot listen on " + address + ": " + step.cause().getMessage(), step.cause());
        }
        return new TcpPort(
                channel, new Address(address.host(), ((InetSocketAddress) channel.localAddress()).getPort()));
    }

    @Override
    public void connect(
            Address address,
            int timeoutMs,
            Function<Connection, Receiver> onConnected,
            Consumer<ConnectFailure> onFailed) {
        Consumer<InetAddress> connectTo = host -> new Bootstrap()
                .group(loop.eventLoop())
                .channel(loop.channelType())
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, timeoutMs)
                .handler(initializer(onConnected))
                .connect(host, address.port())
                .addListener(attempt -> {
                    if (!attempt.isSuccess()) {
                        loop.execute(() -> onFailed.accept(classify(attempt.cause())));
                    }
                });
        InetAddress literal = NetUtil.createInetAddressFromIpAddressString(address.host());
        if (literal != null) {
            connectTo.accept(literal);
        } else {
            resolvers
                    .computeIfAbsent(address.host(), host -> loop.newWorker("resolve-" + host))
                    .submit(
                            () -> InetAddress.getByName(address.host()),
                            connectTo,
                            unknownHost -> onFailed.accept(ConnectFailure.UNREACHABLE));
        }
    }

    /** Only the text tells a refusal from other errors of {@code connect}; in doubt, the peer may be alive. */
    private static ConnectFailure classify(Throwable cause) {
        return cause instanceof ConnectException
                        && String.valueOf(cause.getMessage()).contains("refused")
                ? ConnectFailure.REFUSED
                : ConnectFailure.UNREACHABLE;
    }

    private ChannelHandler initializer(Function<Connection, Receiver> onOpened) {
        return new ChannelInitializer<SocketChannel>() {
            @Override
            protected void initChannel(SocketChannel channel) {
                channel.config().setTcpNoDelay(true).setAllocator(loop.allocator());
                FrameReader reader = new FrameReader(FIRST_FRAME_BYTES_MAX);
                channel.pipeline().addLast(reader, new TcpConnection(loop, channel, reader, onOpened));
            }
        };
    }

    private record TcpPort(Channel channel, Address address) implements Port {
        @Override
        public void close() {
            channel.close();
        }
    }
}
