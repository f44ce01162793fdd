package dev.millrace.kafka;

import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.jspecify.annotations.Nullable;

/** Reads one request's frame. A frame that lies makes it, or the codec, throw a {@link RuntimeException}. */
final class RequestReader extends ByteBufferAccessor {
    /** A few bytes of a request can decode into a large object, so the size of a frame alone does not bound the heap. */
    static final int MAX_FIELDS = 1 << 20;

    /** Of names, and of ids. */
    static final int MAX_NAMES = 32_768;

    /** Of entries with the key of an earlier one. The codec's hash tables take cubic time to grow over those. */
    static final int MAX_REPEATS = 256;

    /** Topics are compared only from this many on, so that an everyday request pays nothing for it. */
    private static final int UNCOMPARED_TOPICS = 64;

    private boolean namesAreKeys;
    private @Nullable Set<Integer> keyHashes;
    private int repeats;
    private int fields;
    private int names;
    private int ids;

    RequestReader(ByteBuffer frame) {
        super(frame);
    }

    /** Skips the client id and the tags, which follow the correlation id. */
    void skipRestOfHeader(boolean hasTags) {
        skip(Math.max(0, readShort()));
        if (hasTags) {
            skipTags();
        }
    }

    void skipTags() {
        for (int tags = readUnsignedVarint(); tags > 0; tags--) {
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
        if (bytes == 0 && !namesAreKeys) {
            return ""; // A commit has one for each partition.
        }
        checkCount(++names, MAX_NAMES, "names");
        return compared(super.readString(bytes));
    }

    @Override
    public Uuid readUuid() {
        checkCount(++ids, MAX_NAMES, "ids");
        return compared(super.readUuid());
    }

    /** For a request whose every name and id is a key in one of the codec's hash tables. */
    void limitRepeatedNames() {
        namesAreKeys = true;
    }

    void countRepeat() {
        if (++repeats > MAX_REPEATS) {
            throw new IllegalArgumentException(
                    "it repeats or misnumbers more than " + MAX_REPEATS + " topics, partitions or settings");
        }
    }

    private <K> K compared(K key) {
        if (namesAreKeys && names + ids > UNCOMPARED_TOPICS) {
            if (keyHashes == null) {
                keyHashes = new HashSet<>();
            }
            if (!keyHashes.add(key.hashCode())) {
                countRepeat();
            }
        }
        return key;
    }

    private void skip(int bytes) {
        if (bytes < 0 || bytes > remaining()) {
            throw new IllegalArgumentException("a field of " + bytes + " bytes, with " + remaining() + " left");
        }
        buffer().position(buffer().position() + bytes);
    }

    private static void checkCount(int count, int max, String things) {
        if (count > max) {
            throw new IllegalArgumentException("it has more than " + max + " " + things + "; split it");
        }
    }
}
