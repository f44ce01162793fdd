package dev.millrace.kafka;

import dev.millrace.service.Service;
import io.netty.buffer.ByteBuf;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.protocol.ApiMessage;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads requests, and hands each to the handler of its API. Handlers and their messages load on first use. */
final class Dispatcher {
    private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);

    /** The API key, the version and the correlation id. */
    private static final int MIN_REQUEST_BYTES = 8;

    /** The codec keeps the names in these requests, or in their answers, in a hash table. */
    private static final Set<Api> KEYED_BY_NAME = EnumSet.of(
            Api.PRODUCE,
            Api.OFFSET_FOR_LEADER_EPOCH,
            Api.DELETE_RECORDS,
            Api.DESCRIBE_LOG_DIRS,
            Api.CREATE_PARTITIONS,
            Api.ELECT_LEADERS,
            Api.JOIN_GROUP,
            Api.DELETE_GROUPS,
            Api.OFFSET_DELETE);

    private record Route(Handler<?> handler, ApiMeters meters) {}

    private final Service service;
    private final Map<Api, Route> routes = new EnumMap<>(Api.class);

    Dispatcher(Service service) {
        this.service = service;
    }

    static boolean isProduce(ByteBuf frame) {
        return frame.readableBytes() >= Short.BYTES && frame.getShort(frame.readerIndex()) == Api.PRODUCE.key;
    }

    /** Begins an exchange on the connection, or hangs up. Does not release the frame. */
    void dispatch(ByteBuf frame, Connection connection) {
        if (frame.readableBytes() < MIN_REQUEST_BYTES) {
            connection.hangUp("a frame of " + frame.readableBytes() + " bytes is too short for a request");
            return;
        }
        var reader = new RequestReader(frame.nioBuffer());
        short key = reader.readShort();
        short version = reader.readShort();
        int correlationId = reader.readInt();
        Api api = Api.withKey(key);
        if (api == null) {
            connection.hangUp("API " + key + " is not served");
            return;
        }
        Route route = route(api);
        var header = new RequestHeader(api, version, correlationId);
        if (api.serves(version)) {
            serve(route.handler(), reader, new Exchange(connection, header, route.meters(), frame), connection);
        } else if (api == Api.API_VERSIONS) {
            var exchange =
                    new Exchange(connection, new RequestHeader(api, (short) 0, correlationId), route.meters(), frame);
            connection.begin(exchange);
            ApiVersionsHandler.refuseVersion(exchange);
        } else {
            connection.hangUp(header + " is not served; use v" + api.minVersion + " to v" + api.maxVersion);
        }
    }

    private Route route(Api api) {
        Route route = routes.get(api);
        if (route == null) {
            route = new Route(api.newHandler(service), new ApiMeters(api, service.loop(), service.meters()));
            routes.put(api, route);
        }
        return route;
    }

    private <Q extends ApiMessage> void serve(
            Handler<Q> handler, RequestReader reader, Exchange exchange, Connection connection) {
        RequestHeader header = exchange.header();
        if (KEYED_BY_NAME.contains(header.api())) {
            reader.limitRepeatedNames();
        }
        Q request;
        try {
            // Bytes after the body are ignored: librdkafka sends some.
            reader.skipRestOfHeader(header.api().requestHeaderHasTags(header.version()));
            request = handler.read(reader, header.version());
        } catch (RuntimeException e) {
            connection.hangUp(header + " is malformed: " + Objects.requireNonNullElse(e.getMessage(), "it ends early"));
            return;
        }
        connection.begin(exchange);
        try {
            handler.handle(request, exchange);
        } catch (RuntimeException e) {
            if (exchange.keepsRequest()) {
                throw e; // An append or a commit that throws may leave a log half changed.
            }
            LOG.debug("Cannot serve {}", header, e);
            connection.hangUp(header + " failed: " + e);
        }
    }
}
