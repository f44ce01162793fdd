package dev.millrace.server;

import dev.millrace.grpc.GrpcServer;
import dev.millrace.kafka.KafkaServer;
import dev.millrace.proto.Address;
import dev.millrace.runtime.real.NettyLoop;
import dev.millrace.server.settings.ServerSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The ports of a node's clients. They stay shut until the node is ready, so that a client tries another meanwhile. */
final class FrontEnds {
    /** Classes with slow initializers that the first requests need. */
    private static final List<String> SLOW_CLASSES = List.of(
            "org.apache.kafka.common.protocol.ApiKeys",
            "dev.millrace.kafka.KafkaServer",
            "dev.millrace.grpc.GrpcServer");

    private final NettyLoop loop;
    private final ServerSettings settings;
    private final List<Runnable> closers = new ArrayList<>();
    private boolean closed;

    FrontEnds(NettyLoop loop, ServerSettings settings) {
        this.loop = loop;
        this.settings = settings;
    }

    /** Uses the time in which the quorum forms. */
    static void loadClasses() throws ClassNotFoundException {
        for (String name : SLOW_CLASSES) {
            Class.forName(name);
        }
    }

    /** Blocks. Answers false if {@link #close} came first. */
    synchronized boolean open(Node node) throws IOException {
        if (closed) {
            return false;
        }
        if (!settings.kafka().listeners().isEmpty()) {
            closers.add(KafkaServer.start(loop, settings.kafka(), node.service())::close);
        }
        Address grpc = settings.grpcListener();
        if (grpc != null) {
            closers.add(GrpcServer.start(loop, grpc, node.service())::close);
        }
        return true;
    }

    synchronized boolean isOpen() {
        return !closers.isEmpty();
    }

    synchronized void close() {
        closed = true;
        closers.forEach(Runnable::run);
        closers.clear();
    }
}
