package dev.millrace.metadata;

import dev.millrace.proto.Address;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where others reach a broker.
 *
 * @param kafka by listener name
 */
public record Endpoints(
        Address peer,
        Address grpc,
        Map<String, Address> kafka,
        @Nullable String rack) {}
