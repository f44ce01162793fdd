package dev.millrace.records;

import dev.millrace.proto.ErrorCode;
import java.io.IOException;
import java.nio.ByteBuffer;

/** How one codec's output is laid out in a batch. Both methods consume {@code in}, which has an array. */
interface Framing {
    void compress(ByteBuffer in, int level, ByteSink out) throws IOException;

    /** The input is not trusted. Decompression stops within a block of the limit on its size. */
    void decompress(ByteBuffer in, ByteSink out) throws IOException;

    @SuppressWarnings("ByteBufferBackingArray") // It goes together with start, which adds the array's offset.
    static byte[] array(ByteBuffer in) {
        return in.array();
    }

    /** Where the buffer's position lies in its array. */
    static int start(ByteBuffer in) {
        return in.arrayOffset() + in.position();
    }

    /** Cuts the next bytes off the input. */
    static ByteBuffer take(ByteBuffer in, int length) throws IOException {
        require(length >= 0 && length <= in.remaining(), "a block runs past the end");
        ByteBuffer taken = in.slice(in.position(), length);
        in.position(in.position() + length);
        return taken;
    }

    static void require(boolean condition, String otherwise) throws IOException {
        if (!condition) {
            throw new IOException(otherwise);
        }
    }

    static void requireWithinLimit(long decompressedBytes) {
        if (decompressedBytes > Codec.MAX_DECOMPRESSED_BYTES) {
            throw new MalformedBatchException(
                    ErrorCode.BATCH_TOO_LARGE,
                    "the batch decompresses to more than " + Codec.MAX_DECOMPRESSED_BYTES
                            + " bytes; send smaller batches");
        }
    }
}
