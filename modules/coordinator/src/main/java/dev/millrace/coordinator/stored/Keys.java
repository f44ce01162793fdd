package dev.millrace.coordinator.stored;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.runtime.BrokenInvariant;
import dev.millrace.runtime.Text;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.UUID;

/** Every key begins as Kafka's do: a type in two bytes, then the group's name. Every value begins with its version. */
final class Keys {
    /** Kafka's {@code OffsetCommitKey}. Kafka uses none of the others, and its tools skip them. */
    static final short OFFSET = 1;

    static final short KNOWN = 1000;
    static final short LIVE = 1001;
    static final short EMPTIED = 1002;
    static final short BASELINE = 1003;
    static final short STATE = 1004;
    static final short SWEPT = 1005;

    private Keys() {}

    static ByteString of(short type) {
        return finish(ByteBuffer.allocate(Short.BYTES).putShort(type));
    }

    static ByteString of(short type, String group) {
        return of(type).concat(string(group));
    }

    static short typeOf(ByteString key) {
        return key.asReadOnlyByteBuffer().getShort();
    }

    static String groupOf(ByteString key) {
        return readString(key.asReadOnlyByteBuffer().slice().position(Short.BYTES));
    }

    /** What follows the group's name. */
    static ByteBuffer rest(ByteString key) {
        ByteBuffer bytes = key.asReadOnlyByteBuffer().slice().position(Short.BYTES);
        int nameBytes = bytes.getShort();
        return bytes.position(bytes.position() + nameBytes);
    }

    /** What follows the value's version, which must be the one given. */
    static ByteBuffer value(Entry entry, short version) {
        ByteBuffer bytes = Objects.requireNonNull(entry.value()).asReadOnlyByteBuffer();
        short found = bytes.getShort();
        if (found != version) {
            throw new BrokenInvariant("a record of type " + typeOf(entry.key()) + " of group "
                    + Text.quote(groupOf(entry.key())) + " has version " + found + "; this node reads " + version);
        }
        return bytes;
    }

    static ByteString string(String text) {
        byte[] utf8 = text.getBytes(UTF_8);
        return finish(ByteBuffer.allocate(Short.BYTES + utf8.length)
                .putShort((short) utf8.length)
                .put(utf8));
    }

    static String readString(ByteBuffer bytes) {
        return readUtf8(bytes, bytes.getShort());
    }

    static String readUtf8(ByteBuffer bytes, int length) {
        byte[] utf8 = new byte[length];
        bytes.get(utf8);
        return new String(utf8, UTF_8);
    }

    static ByteString int32(int number) {
        return finish(ByteBuffer.allocate(Integer.BYTES).putInt(number));
    }

    static ByteString uuid(UUID id) {
        return finish(ByteBuffer.allocate(2 * Long.BYTES)
                .putLong(id.getMostSignificantBits())
                .putLong(id.getLeastSignificantBits()));
    }

    static UUID readUuid(ByteBuffer bytes) {
        return new UUID(bytes.getLong(), bytes.getLong());
    }

    /** What has been put, without a copy. */
    static ByteString finish(ByteBuffer written) {
        return UnsafeByteOperations.unsafeWrap(written.array(), written.arrayOffset(), written.position());
    }
}
