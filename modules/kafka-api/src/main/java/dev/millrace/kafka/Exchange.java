package dev.millrace.kafka;

import dev.millrace.kafka.ResponseWriter.Frame;
import dev.millrace.proto.Failure;
import dev.millrace.runtime.BrokenInvariant;
import io.netty.buffer.ByteBuf;
import java.nio.charset.StandardCharsets;
import org.apache.kafka.common.protocol.ApiMessage;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One request, from its arrival until its answer is handed to the socket. This is all that a handler sees of either. */
final class Exchange {
    private static final Logger LOG = LoggerFactory.getLogger(Exchange.class);

    /** After the API key, the version and the correlation id. */
    private static final int CLIENT_ID_POSITION = 8;

    private final Connection connection;
    private final RequestHeader header;
    private final ApiMeters meters;
    private final ByteBuf request;
    private final long startNanos;
    private int keptBytes;
    private int reservedBytes;
    private @Nullable Runnable onAbandoned;
    private @Nullable Frame response;

    Exchange(Connection connection, RequestHeader header, ApiMeters meters, ByteBuf request) {
        this.connection = connection;
        this.header = header;
        this.meters = meters;
        this.request = request;
        this.startNanos = meters.begin();
    }

    RequestHeader header() {
        return header;
    }

    short version() {
        return header.version();
    }

    /** The name of the listener that the client came through. */
    String listener() {
        return connection.listener();
    }

    /** Only until the handler returns. It is read here, since few requests have a use for it. */
    String clientId() {
        int position = request.readerIndex() + CLIENT_ID_POSITION;
        int bytes = Math.max(0, request.getShort(position));
        return request.toString(position + Short.BYTES, bytes, StandardCharsets.UTF_8);
    }

    /** As Kafka shows it: a slash, and the address. */
    String clientHost() {
        return connection.clientHost();
    }

    /** Counts an error that goes into the answer, and gives its code. */
    short report(KafkaError error) {
        meters.count(error);
        return error.code;
    }

    short report(Failure failure) {
        return report(KafkaError.of(failure));
    }

    /** Keeps the request's bytes valid until the answer. Otherwise they go when the handler returns. */
    void keepRequest() {
        keptBytes = request.retain().readableBytes();
        connection.requestKept(keptBytes);
    }

    boolean keepsRequest() {
        return keptBytes > 0;
    }

    /** Sets room aside for an answer of up to this size, and gives the size that there is room for. */
    int reserve(int wantedBytes) {
        reservedBytes = connection.reserve(wantedBytes);
        return reservedBytes;
    }

    /** For a handler that waits on the client's behalf: runs if the connection closes before the answer. */
    void onAbandoned(Runnable action) {
        onAbandoned = action;
    }

    void answer(ApiMessage body) {
        answer(body, 0);
    }

    /** Does not keep the body. {@code copiedBytes} is as for {@link ResponseWriter#write}. */
    void answer(ApiMessage body, int copiedBytes) {
        Frame frame = Frame.NONE;
        try {
            frame = ResponseWriter.write(connection.allocator(), header, body, copiedBytes);
        } catch (RuntimeException e) {
            // Callers are often the core's callbacks, where an exception would stop the node.
            LOG.debug("Cannot write an answer to {}", header, e);
            connection.hangUp("the answer to " + header + " cannot be written: " + e);
        }
        finish(frame);
    }

    void answerNothing() {
        finish(Frame.NONE);
    }

    /** Closes the connection in place of an answer. */
    void hangUp(String cause) {
        connection.hangUp(cause);
        answerNothing();
    }

    /** Null until it is answered. */
    @Nullable
    Frame response() {
        return response;
    }

    void abandon() {
        if (response == null && onAbandoned != null) {
            onAbandoned.run();
        }
    }

    private void finish(Frame frame) {
        if (response != null) {
            throw new BrokenInvariant(header + " with correlation id " + header.correlationId() + " is answered twice");
        }
        response = frame;
        if (keepsRequest()) {
            request.release();
        }
        meters.end(startNanos);
        connection.answered(keptBytes, reservedBytes, frame.sizeBytes());
    }
}
