package dev.millrace.coordinator.stored;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.table.Entry;
import java.nio.ByteBuffer;
import java.util.UUID;

/**
 * How many partitions a topic had when a group used it. The count is in the key, so one can be written without reading
 * the others, and the first in key order is the one that matters: later partitions were added under the group.
 *
 * @param partitions 0 if the topic was created under the group
 * @param usedMs when the group began or ceased to use the topic
 */
public record Baseline(UUID topicId, int partitions, long usedMs) {
    private static final short VERSION = 0;

    public static ByteString prefix(String group) {
        return Keys.of(Keys.BASELINE, group);
    }

    public static ByteString prefix(String group, UUID topicId) {
        return prefix(group).concat(Keys.uuid(topicId));
    }

    public static Baseline read(Entry entry) {
        ByteBuffer key = Keys.rest(entry.key());
        return new Baseline(
                Keys.readUuid(key), key.getInt(), Keys.value(entry, VERSION).getLong());
    }

    public ByteString key(String group) {
        return prefix(group, topicId).concat(Keys.int32(partitions));
    }

    public Entry toEntry(String group) {
        ByteBuffer value =
                ByteBuffer.allocate(Short.BYTES + Long.BYTES).putShort(VERSION).putLong(usedMs);
        return new Entry(key(group), Keys.finish(value));
    }
}
