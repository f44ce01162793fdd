package dev.millrace.chaos.sim;

import dev.millrace.broker.Acks;
import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.Logs;
import dev.millrace.runtime.Loop;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** A client's way in to one run of one node. Calls keep their order; none is answered once that run has ended. */
final class Connection {
    private final SimulatedNode node;
    private final Loop loop;
    private final Logs logs;

    private Connection(SimulatedNode node, Logs logs) {
        this.node = node;
        this.loop = node.machine().loop();
        this.logs = logs;
    }

    /** As a Kafka client has it: the node serves only what it leads. */
    static Connection direct(SimulatedNode node) {
        return new Connection(node, node.service().localLogs());
    }

    /** As a plain gRPC client has it: the node forwards. */
    static Connection routed(SimulatedNode node) {
        return new Connection(node, node.service().routedLogs());
    }

    SimulatedNode node() {
        return node;
    }

    Loop loop() {
        return loop;
    }

    Logs logs() {
        return logs;
    }

    boolean isBroken() {
        return !node.isUp() || !node.machine().loop().equals(loop);
    }

    void append(Write write, long timeoutMs, Consumer<AppendOutcome> callback) {
        ByteBuffer batch = write.attempt();
        loop.execute(() -> logs.append(write.partition(), batch, Acks.ALL, timeoutMs, outcome -> {
            write.answered(outcome);
            callback.accept(outcome);
        }));
    }
}
