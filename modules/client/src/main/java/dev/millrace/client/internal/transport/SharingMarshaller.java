package dev.millrace.client.internal.transport;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Parser;
import com.google.protobuf.UnsafeByteOperations;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.SubscribeResponse;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.Marshaller;
import io.grpc.Status;
import java.io.IOException;
import java.io.InputStream;

/** Reads a message into one array that its {@code bytes} fields then share. gRPC's own would copy them twice. */
final class SharingMarshaller<A> implements Marshaller<A> {
    private final Marshaller<A> standard;
    private final Parser<A> parser;

    private SharingMarshaller(Marshaller<A> standard, Parser<A> parser) {
        this.standard = standard;
        this.parser = parser;
    }

    /** Changes only the method whose answers carry batches. */
    @SuppressWarnings("unchecked") // The name of the method fixes A.
    static <Q, A> MethodDescriptor<Q, A> applyTo(MethodDescriptor<Q, A> method) {
        if (!method.getFullMethodName()
                .equals(LogServiceGrpc.getSubscribeMethod().getFullMethodName())) {
            return method;
        }
        var sharing = new SharingMarshaller<>(method.getResponseMarshaller(), (Parser<A>) SubscribeResponse.parser());
        return method.toBuilder(method.getRequestMarshaller(), sharing).build();
    }

    @Override
    public InputStream stream(A message) {
        return standard.stream(message);
    }

    @Override
    public A parse(InputStream stream) {
        if (!(stream instanceof KnownLength)) {
            return standard.parse(stream);
        }
        try {
            var bytes = new byte[stream.available()];
            int length = stream.readNBytes(bytes, 0, bytes.length);
            CodedInputStream input =
                    UnsafeByteOperations.unsafeWrap(bytes, 0, length).newCodedInput();
            input.enableAliasing(true);
            return parser.parseFrom(input);
        } catch (IOException e) {
            throw Status.INTERNAL
                    .withDescription("the answer cannot be read")
                    .withCause(e)
                    .asRuntimeException();
        }
    }
}
