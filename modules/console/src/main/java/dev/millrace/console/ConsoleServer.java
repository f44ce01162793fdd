package dev.millrace.console;

import dev.millrace.proto.Address;
import dev.millrace.runtime.Timer;
import dev.millrace.runtime.real.NettyLoop;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node's HTTP port. */
public final class ConsoleServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ConsoleServer.class);
    private static final int BODY_BYTES_MAX = 16 << 10;
    private static final long CONNECTION_MS_MAX = 30_000;

    private final NettyLoop thread;
    private final MetricsPage metrics;

    private ConsoleServer(NettyLoop thread, MetricsPage metrics) {
        this.thread = thread;
        this.metrics = metrics;
    }

    /**
     * Listens, and returns.
     *
     * @param nodeLoop the node is healthy while this runs tasks
     * @param isReady called on the console's thread
     * @param whyBroken likewise; both probes fail with the reason that it gives
     * @throws IOException naming the address, if it cannot be bound
     */
    public static ConsoleServer start(
            Address address,
            PrometheusMeterRegistry meters,
            Executor nodeLoop,
            BooleanSupplier isReady,
            Supplier<Optional<String>> whyBroken)
            throws IOException {
        NettyLoop thread = new NettyLoop("http-" + address.port(), cause -> LOG.error("The HTTP port failed", cause));
        ConsoleServer console = new ConsoleServer(thread, new MetricsPage(meters));
        Map<String, Page> pages = Map.of(
                "/metrics",
                console.metrics,
                "/healthz",
                unless(whyBroken, new HealthPage(nodeLoop)),
                "/readyz",
                unless(whyBroken, () -> CompletableFuture.completedFuture(readiness(isReady.getAsBoolean()))));
        ChannelFuture bound =
                console.bootstrap(pages).bind(address.host(), address.port()).awaitUninterruptibly();
        if (!bound.isSuccess()) {
            console.close();
            throw new IOException(
                    "Cannot listen for HTTP on " + address + ": "
                            + bound.cause().getMessage(),
                    bound.cause());
        }
        return console;
    }

    /** Closes the port and its connections. */
    @Override
    public void close() {
        thread.close();
        metrics.close();
    }

    private ServerBootstrap bootstrap(Map<String, Page> pages) {
        return new ServerBootstrap()
                .group(thread.eventLoop())
                .channel(thread.serverChannelType())
                .option(ChannelOption.SO_REUSEADDR, true)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline()
                                .addLast(
                                        new HttpServerCodec(),
                                        new HttpObjectAggregator(BODY_BYTES_MAX),
                                        new Router(pages));
                        Timer deadline = thread.schedule(CONNECTION_MS_MAX, () -> {
                            var unused = channel.close();
                        });
                        channel.closeFuture().addListener(closed -> deadline.cancel());
                    }
                });
    }

    private static Page unless(Supplier<Optional<String>> whyBroken, Page probe) {
        return () -> whyBroken
                .get()
                .map(why -> CompletableFuture.completedFuture(Reply.line(HttpResponseStatus.SERVICE_UNAVAILABLE, why)))
                .orElseGet(probe::get);
    }

    private static Reply readiness(boolean isReady) {
        return isReady
                ? Reply.line(HttpResponseStatus.OK, "ready")
                : Reply.line(HttpResponseStatus.SERVICE_UNAVAILABLE, "not ready: starting, catching up or stopping");
    }
}
