package dev.millrace.grpc;

import dev.millrace.proto.Address;
import dev.millrace.runtime.real.NettyLoop;
import dev.millrace.service.Service;
import io.grpc.BindableService;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import io.netty.channel.ChannelOption;
import io.netty.channel.WriteBufferWaterMark;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.UnresolvedAddressException;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;

/** A node's gRPC port. */
public final class GrpcServer implements AutoCloseable {
    static final int REQUEST_BYTES_MAX = 32 << 20;

    private static final int WINDOW_BYTES = 8 << 20;
    private static final int CALLS_PER_CONNECTION_MAX = 10_000;
    private static final WriteBufferWaterMark WATERMARKS = new WriteBufferWaterMark(1 << 20, 2 << 20);

    /** How long the calls that are under way get to finish when the server closes. */
    private static final long DRAIN_MS = 250;

    private static final long TERMINATION_MS = 2000;

    private final NettyLoop loop;
    private final Server server;
    private final HealthStatusManager health;
    private final GrpcServices services;

    private GrpcServer(NettyLoop loop, Server server, HealthStatusManager health, GrpcServices services) {
        this.loop = loop;
        this.server = server;
        this.health = health;
        this.services = services;
    }

    /** Listens at the address. It blocks, so it is not for the loop. */
    public static GrpcServer start(NettyLoop loop, Address address, Service service) throws IOException {
        var services = new GrpcServices(service, GrpcServer::timeLeftMs);
        var health = new HealthStatusManager();
        NettyServerBuilder builder = transport(loop, address)
                .addService(health.getHealthService())
                .addService(ProtoReflectionServiceV1.newInstance())
                .addService(olderReflection());
        for (ServerServiceDefinition definition : services.definitions()) {
            builder.addService(definition);
            health.setStatus(definition.getServiceDescriptor().getName(), ServingStatus.SERVING);
        }
        try {
            return new GrpcServer(loop, builder.build().start(), health, services);
        } catch (IOException e) {
            Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
            String reason = cause instanceof UnresolvedAddressException ? "unknown host" : cause.getMessage();
            throw new IOException("cannot listen for gRPC at " + address + " (" + reason + "); check grpc.listener", e);
        }
    }

    private static OptionalLong timeLeftMs() {
        Deadline deadline = Context.current().getDeadline();
        return deadline == null ? OptionalLong.empty() : OptionalLong.of(deadline.timeRemaining(TimeUnit.MILLISECONDS));
    }

    private static NettyServerBuilder transport(NettyLoop loop, Address address) {
        var socket = address.host().isEmpty()
                ? new InetSocketAddress(address.port())
                : new InetSocketAddress(address.host(), address.port());
        return NettyServerBuilder.forAddress(socket)
                .bossEventLoopGroup(loop.eventLoop())
                .workerEventLoopGroup(loop.eventLoop())
                .channelType(loop.serverChannelType())
                .directExecutor()
                .withChildOption(ChannelOption.ALLOCATOR, loop.allocator())
                .withChildOption(ChannelOption.WRITE_BUFFER_WATER_MARK, WATERMARKS)
                .flowControlWindow(WINDOW_BYTES)
                .maxInboundMessageSize(REQUEST_BYTES_MAX)
                .maxConcurrentCallsPerConnection(CALLS_PER_CONNECTION_MAX)
                .keepAliveTime(1, TimeUnit.MINUTES)
                .permitKeepAliveTime(5, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true);
    }

    @SuppressWarnings("deprecation") // Many tools still speak only v1alpha.
    private static BindableService olderReflection() {
        return io.grpc.protobuf.services.ProtoReflectionService.newInstance();
    }

    /** Takes no more calls, ends streams, and gives other calls a moment. It blocks, so it is not for the loop. */
    @Override
    public void close() {
        health.enterTerminalState();
        server.shutdown();
        loop.execute(services::stop);
        try {
            if (!server.awaitTermination(DRAIN_MS, TimeUnit.MILLISECONDS)) {
                server.shutdownNow().awaitTermination(TERMINATION_MS, TimeUnit.MILLISECONDS);
            }
        } catch (InterruptedException e) {
            server.shutdownNow();
            Thread.currentThread().interrupt();
        }
    }
}
