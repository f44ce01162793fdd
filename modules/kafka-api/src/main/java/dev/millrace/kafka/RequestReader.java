package dev.millrace.kafka;

import java.nio.ByteBuffer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.ByteBufferAccessor;

/** Reads one request's frame. A frame that lies makes it, or the codec, throw a {@link RuntimeException}. */
final class RequestReader extends ByteBufferAccessor {
    /** A few bytes of a request can decode into a large object, so the size of a frame alone does not bound the heap. */
    static final int MAX_FIELDS = 1 << 20;

    /** Of names, and of ids. The codec takes quadratic time over entries with the same one. */
    static final int MAX_NAMES = 32_768;

    private int fields;
    private int names;
    private int ids;

    RequestReader(ByteBuffer frame) {
        super(frame);
    }

    /** Skips the client id and the tags, which follow the correlation id. */
    void skipRestOfHeader(boolean hasTags) {
        skip(Math.max(0, readShort()));
        for (int tags = hasTags ? readUnsignedVarint() : 0; tags > 0; tags--) {
            readUnsignedVarint();
            skip(readUnsignedVarint());
        }
    }

    @Override
    public short readShort() {
        checkCount(++fields, MAX_FIELDS, "fields");
        return super.readShort();
    }

    @Override
    public int readInt() {
        checkCount(++fields, MAX_FIELDS, "fields");
        return super.readInt();
    }

    @Override
    public int readUnsignedVarint() {
        checkCount(++fields, MAX_FIELDS, "fields");
        return super.readUnsignedVarint();
    }

    @Override
    public String readString(int bytes) {
        checkCount(++names, MAX_NAMES, "names");
        return super.readString(bytes);
    }

    @Override
    public Uuid readUuid() {
        checkCount(++ids, MAX_NAMES, "ids");
        return super.readUuid();
    }

    private void skip(int bytes) {
        if (bytes < 0 || bytes > remaining()) {
            throw new IllegalArgumentException("a header field of " + bytes + " bytes, with " + remaining() + " left");
        }
        buffer().position(buffer().position() + bytes);
    }

    private static void checkCount(int count, int max, String things) {
        if (count > max) {
            throw new IllegalArgumentException("it has more than " + max + " " + things + "; split it");
        }
    }
}
