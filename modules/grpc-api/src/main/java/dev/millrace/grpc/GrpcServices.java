package dev.millrace.grpc;

import dev.millrace.service.Service;
import io.grpc.ServerServiceDefinition;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Supplier;

/** The API's handlers, apart from any transport. They run on the node's loop, and know no clock but the loop's. */
public final class GrpcServices {
    private final Calls calls;
    private final List<ServerServiceDefinition> definitions;

    /** {@code timeLeftMs} is asked as each call starts: how long its client will wait, if it has said. */
    public GrpcServices(Service service, Supplier<OptionalLong> timeLeftMs) {
        calls = new Calls(service.loop(), service.meters(), timeLeftMs);
        definitions = Methods.bind(service, calls);
    }

    /** Requests must go through these methods' marshallers. A response's bytes are good only while it is being sent. */
    public List<ServerServiceDefinition> definitions() {
        return definitions;
    }

    /** Ends the calls that would last, as the node is stopping. */
    public void stop() {
        calls.stop();
    }
}
