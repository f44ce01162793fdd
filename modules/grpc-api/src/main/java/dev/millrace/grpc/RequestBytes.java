package dev.millrace.grpc;

import com.google.protobuf.ByteOutput;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;

/** A request is copied out of the transport once, into a pooled array. Batches are appended from where they lie in it. */
final class RequestBytes {
    /** The most records, headers, appends and the like in one request: two bytes of it can cost fifty to parse. */
    static final int PARTS_MAX = 250_000;

    static final MethodDescriptor.Marshaller<ByteBuf> MARSHALLER = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(ByteBuf bytes) {
            return new ByteBufInputStream(bytes);
        }

        @Override
        public ByteBuf parse(InputStream stream) {
            try {
                if (!(stream instanceof KnownLength)) {
                    return Unpooled.wrappedBuffer(stream.readAllBytes()); // It is being decompressed.
                }
                int size = stream.available();
                ByteBuf bytes = PooledByteBufAllocator.DEFAULT.heapBuffer(size);
                return bytes.writerIndex(stream.readNBytes(bytes.array(), bytes.arrayOffset(), size));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    };

    private RequestBytes() {}

    /** A message that owns its bytes. */
    static <Q extends Message> Q parse(ByteBuf bytes, Q prototype) {
        return parse(bytes, prototype, false);
    }

    /** A message whose {@code bytes} fields are good only while the buffer is. */
    static <Q extends Message> Q parseInPlace(ByteBuf bytes, Q prototype) {
        return parse(bytes, prototype, true);
    }

    /** The memory behind a field of a message that was parsed in place. A leader writes offsets into it. */
    static ByteBuffer writable(ByteString field) {
        var view = new View();
        try {
            UnsafeByteOperations.unsafeWriteTo(field, view);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return view.bytes;
    }

    @SuppressWarnings("unchecked") // A message's parser makes messages of its type.
    private static <Q extends Message> Q parse(ByteBuf bytes, Q prototype, boolean inPlace) {
        try {
            if (bytes.readableBytes() > 2 * PARTS_MAX
                    && countParts(input(bytes), prototype.getDescriptorForType()) > PARTS_MAX) {
                throw new BadRequest(
                        "the request has over " + PARTS_MAX + " records, headers and other parts; split it");
            }
            CodedInputStream input = input(bytes);
            input.enableAliasing(inPlace);
            return (Q) prototype.getParserForType().parseFrom(input);
        } catch (IOException e) {
            throw new BadRequest(
                    "the request is not a " + prototype.getDescriptorForType().getName() + ": " + e.getMessage());
        }
    }

    private static CodedInputStream input(ByteBuf bytes) {
        return bytes.isReadable()
                ? UnsafeByteOperations.unsafeWrap(bytes.array(), bytes.arrayOffset(), bytes.readableBytes())
                        .newCodedInput()
                : ByteString.EMPTY.newCodedInput();
    }

    /** Counts the elements of repeated fields, and unknown fields, without building them. No request is recursive. */
    private static int countParts(CodedInputStream input, Descriptor type) throws IOException {
        int parts = 0;
        for (int tag = input.readTag(); tag != 0; tag = input.readTag()) {
            FieldDescriptor field = type.findFieldByNumber(WireFormat.getTagFieldNumber(tag));
            parts += field == null || field.isRepeated() ? 1 : 0;
            if (field != null
                    && field.getJavaType() == FieldDescriptor.JavaType.MESSAGE
                    && WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED) {
                int outerLimit = input.pushLimit(input.readRawVarint32());
                parts += countParts(input, field.getMessageType());
                input.popLimit(outerLimit);
            } else {
                input.skipField(tag);
            }
        }
        return parts;
    }

    /** Is shown a string's one array. That is protobuf's only way to give it up without a copy. */
    private static final class View extends ByteOutput {
        ByteBuffer bytes = ByteBuffer.allocate(0);

        @Override
        public void writeLazy(byte[] array, int position, int length) {
            bytes = ByteBuffer.wrap(array).slice(position, length);
        }

        @Override
        public void writeLazy(ByteBuffer value) {
            throw notAnArray();
        }

        @Override
        public void write(byte value) {
            throw notAnArray();
        }

        @Override
        public void write(byte[] array, int position, int length) {
            throw notAnArray();
        }

        @Override
        public void write(ByteBuffer value) {
            throw notAnArray();
        }

        private static IllegalStateException notAnArray() {
            return new IllegalStateException("a parsed field does not lie in one array");
        }
    }
}
