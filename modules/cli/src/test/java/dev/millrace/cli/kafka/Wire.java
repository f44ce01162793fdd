package dev.millrace.cli.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.Address;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.requests.ResponseHeader;

/** A socket to a node's Kafka port, for what clients hide: versions, pipelining and bad bytes. */
final class Wire implements AutoCloseable {
    private static final int PATIENCE_MS = 30_000;

    private final Socket socket;
    private final DataInputStream in;
    private int correlationId;

    Wire(Address address) throws IOException {
        socket = new Socket(address.host(), address.port());
        socket.setSoTimeout(PATIENCE_MS);
        socket.setTcpNoDelay(true);
        in = new DataInputStream(socket.getInputStream());
    }

    <R extends ApiMessage> R call(ApiMessage request, int version, R response) throws IOException {
        return receive(send(request, version), response);
    }

    RequestHeader send(ApiMessage request, int version) throws IOException {
        var header = new RequestHeader(ApiKeys.forId(request.apiKey()), (short) version, "wire", ++correlationId);
        sendFrame(RequestUtils.serialize(header.data(), header.headerVersion(), request, header.apiVersion()));
        return header;
    }

    void sendFrame(ByteBuffer frame) throws IOException {
        sendBytes(ByteBuffer.allocate(Integer.BYTES + frame.remaining())
                .putInt(frame.remaining())
                .put(frame)
                .array());
    }

    void sendBytes(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    /** Reads the next answer, which must be to this request and have no byte to spare. */
    <R extends ApiMessage> R receive(RequestHeader request, R response) throws IOException {
        var frame = ByteBuffer.wrap(in.readNBytes(in.readInt()));
        var header = ResponseHeader.parse(frame, request.toResponseHeader().headerVersion());
        response.read(new ByteBufferAccessor(frame), request.apiVersion());
        assertThat(List.of(header.correlationId(), frame.remaining())).containsExactly(request.correlationId(), 0);
        return response;
    }

    /** Waits for the node to close the connection, or to send a byte. */
    boolean isClosedByNode() throws IOException {
        try {
            return in.read() < 0;
        } catch (SocketException reset) {
            return true;
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
