package dev.millrace.coordinator.stored;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.Offset;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.proto.PartitionId;
import java.nio.ByteBuffer;
import java.util.UUID;

/** A commit, as Kafka's {@code OffsetCommitKey} and version 4 of its {@code OffsetCommitValue}. */
public record StoredOffset(String topic, PartitionId partition, Offset offset, long committedMs) {
    private static final short VERSION = 4;

    /** One tagged field follows: number 0, of 16 bytes, which is the topic's id. */
    private static final byte[] TOPIC_ID_TAG = {1, 0, 16};

    private static final int VALUE_BYTES_BESIDE_METADATA = 48;

    public static ByteString prefix(String group) {
        return Keys.of(Keys.OFFSET, group);
    }

    /** A topic that is made again has the same keys, so a reader must compare the id in the value. */
    public static ByteString key(String group, String topic, int index) {
        return prefix(group).concat(Keys.string(topic)).concat(Keys.int32(index));
    }

    public static boolean isKey(ByteString key) {
        return Keys.typeOf(key) == Keys.OFFSET;
    }

    public static String topicOf(ByteString key) {
        return Keys.readString(Keys.rest(key));
    }

    public static StoredOffset read(Entry entry) {
        ByteBuffer key = Keys.rest(entry.key());
        String topic = Keys.readString(key);
        ByteBuffer value = Keys.value(entry, VERSION);
        var offset = new Offset(value.getLong(), value.getInt(), Keys.readUtf8(value, readVarint(value) - 1));
        long committedMs = value.getLong();
        UUID topicId = Keys.readUuid(value.position(value.position() + TOPIC_ID_TAG.length));
        return new StoredOffset(topic, new PartitionId(topicId, key.getInt()), offset, committedMs);
    }

    public Entry toEntry(String group) {
        byte[] metadata = offset.metadata().getBytes(UTF_8);
        ByteBuffer value = ByteBuffer.allocate(VALUE_BYTES_BESIDE_METADATA + metadata.length)
                .putShort(VERSION)
                .putLong(offset.offset())
                .putInt(offset.leaderEpoch());
        putVarint(value, metadata.length + 1);
        value.put(metadata).putLong(committedMs).put(TOPIC_ID_TAG);
        Keys.uuid(partition.topicId()).copyTo(value);
        return new Entry(key(group, topic, partition.index()), Keys.finish(value));
    }

    private static void putVarint(ByteBuffer bytes, int number) {
        int rest = number;
        for (; rest >= 0x80; rest >>>= 7) {
            bytes.put((byte) (rest | 0x80));
        }
        bytes.put((byte) rest);
    }

    private static int readVarint(ByteBuffer bytes) {
        byte low = bytes.get();
        return low >= 0 ? low : (low & 0x7F) | readVarint(bytes) << 7;
    }
}
