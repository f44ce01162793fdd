package dev.millrace.client.internal.consume;

import com.google.protobuf.ByteOutput;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.millrace.proto.v1.Error;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What one answer held for one reading: batches that cover {@code offset} up to {@code nextOffset}, or the failure
 * that ends it.
 */
record Chunk(
        Reading reading,
        ByteString batches,
        long offset,
        long nextOffset,
        @Nullable Error failure) {
    /** So that chunks with few or no records count towards the prefetch limit too. */
    private static final int OVERHEAD_BYTES = 128;

    static Chunk failed(Reading reading, Error failure) {
        return new Chunk(reading, ByteString.EMPTY, -1, -1, failure);
    }

    int weightBytes() {
        return OVERHEAD_BYTES + batches.size();
    }

    /** The batches in their own array. Through a read-only buffer, checksums and codecs would have to copy them. */
    ByteBuffer open() {
        var exposed = new Exposed();
        try {
            UnsafeByteOperations.unsafeWriteTo(batches, exposed);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return exposed.array.remaining() == batches.size() ? exposed.array : batches.asReadOnlyByteBuffer();
    }

    /** Catches the array, if the bytes are in one. */
    private static final class Exposed extends ByteOutput {
        ByteBuffer array = ByteBuffer.allocate(0);

        @Override
        public void writeLazy(byte[] bytes, int position, int length) {
            array = ByteBuffer.wrap(bytes, position, length).slice();
        }

        @Override
        public void writeLazy(ByteBuffer bytes) {}

        @Override
        public void write(byte value) {}

        @Override
        public void write(byte[] bytes, int position, int length) {}

        @Override
        public void write(ByteBuffer bytes) {}
    }
}
