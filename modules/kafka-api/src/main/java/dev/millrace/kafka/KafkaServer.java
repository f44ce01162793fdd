package dev.millrace.kafka;

import dev.millrace.proto.Address;
import dev.millrace.runtime.real.FrameReader;
import dev.millrace.runtime.real.NettyLoop;
import dev.millrace.service.Service;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node's Kafka listeners. */
public final class KafkaServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaServer.class);
    private static final long CLOSE_TIMEOUT_MS = 5000;

    private final NettyLoop loop;
    private final KafkaSettings settings;
    private final Dispatcher dispatcher;
    private final Traffic traffic;
    private final List<Channel> listeners = new ArrayList<>();

    private KafkaServer(NettyLoop loop, KafkaSettings settings, Service service) {
        this.loop = loop;
        this.settings = settings;
        this.dispatcher = new Dispatcher(service);
        this.traffic = new Traffic(loop, service.meters());
    }

    /**
     * Blocks until every listener is bound, so not on the loop. Call it once the node has caught up: clients believe
     * whatever metadata they are given.
     *
     * @throws IOException naming the address that cannot be bound
     */
    public static KafkaServer start(NettyLoop loop, KafkaSettings settings, Service service) throws IOException {
        KafkaServer server = loop.eventLoop()
                .submit(() -> new KafkaServer(loop, settings, service))
                .syncUninterruptibly()
                .getNow();
        try {
            for (var listener : new TreeMap<>(settings.listeners()).entrySet()) {
                server.listen(listener.getKey(), listener.getValue());
            }
        } catch (IOException e) {
            server.close();
            throw e;
        }
        return server;
    }

    /** Stops listening, sends the answers that are ready and closes every connection. Blocks, so not on the loop. */
    @Override
    public void close() {
        if (!loop.eventLoop().isShuttingDown()) {
            listeners.forEach(listener -> listener.close().awaitUninterruptibly(CLOSE_TIMEOUT_MS));
            loop.eventLoop().submit(traffic::close).awaitUninterruptibly(CLOSE_TIMEOUT_MS);
        }
    }

    private void listen(String name, Address address) throws IOException {
        ChannelFuture bound = new ServerBootstrap()
                .group(loop.eventLoop())
                .channel(loop.serverChannelType())
                .option(ChannelOption.SO_REUSEADDR, true)
                .childOption(ChannelOption.ALLOCATOR, loop.allocator())
                .childOption(ChannelOption.TCP_NODELAY, true)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline()
                                .addLast(new FrameReader(settings.maxRequestBytes()))
                                .addLast(new Connection(channel, name, loop, dispatcher, traffic));
                    }
                })
                .bind(
                        address.host().isEmpty()
                                ? new InetSocketAddress(address.port())
                                : new InetSocketAddress(address.host(), address.port()))
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException(
                    "cannot listen on " + address + " for the Kafka listener " + name + ": " + bound.cause(),
                    bound.cause());
        }
        listeners.add(bound.channel());
        LOG.info("Serving the Kafka protocol on {} ({})", address, name);
    }
}
