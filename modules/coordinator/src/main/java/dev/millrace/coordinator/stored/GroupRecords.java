package dev.millrace.coordinator.stored;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.GroupListing.Kind;
import dev.millrace.coordinator.GroupListing.State;
import dev.millrace.coordinator.table.Entry;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;

/** The records that say that a group exists and whether it has members, and the keys of the members' own state. */
public final class GroupRecords {
    /** The prefix of a record for each group. It holds nothing, so a commit can write it without a read. */
    public static final ByteString KNOWN = Keys.of(Keys.KNOWN);

    /** The prefix of a record for each group that has members: these are what a new coordinator loads. */
    public static final ByteString LIVE = Keys.of(Keys.LIVE);

    private static final short VERSION = 0;
    private static final int VALUE_BYTES_MAX = 16;
    private static final List<Kind> KINDS_BY_CODE = List.of(Kind.CLASSIC, Kind.CONSUMER);

    /** A group has had members since the metadata log ended at this offset. */
    public record Live(String group, long sinceMetadataEnd) {
        public static ByteString key(String group) {
            return Keys.of(Keys.LIVE, group);
        }

        public static Live read(Entry entry) {
            return new Live(groupOf(entry), Keys.value(entry, VERSION).getLong());
        }

        public Entry toEntry() {
            return new Entry(key(group), Keys.finish(newValue().putLong(sinceMetadataEnd)));
        }
    }

    /** What a group was when its last member left. */
    public record Emptied(String group, Kind kind, int epoch, long timeMs, String protocolType) {
        public static ByteString key(String group) {
            return Keys.of(Keys.EMPTIED, group);
        }

        /** From the answer to a read of its key. A group that never had members is classic, as in Kafka. */
        public static Emptied among(Map<ByteString, ByteString> found, String group) {
            ByteString bytes = found.get(key(group));
            if (bytes == null) {
                return new Emptied(group, Kind.CLASSIC, 0, 0, "");
            }
            ByteBuffer value = Keys.value(new Entry(key(group), bytes), VERSION);
            return new Emptied(
                    group,
                    KINDS_BY_CODE.get(value.get()),
                    value.getInt(),
                    value.getLong(),
                    Keys.readUtf8(value, value.remaining()));
        }

        public Entry toEntry() {
            ByteBuffer value = newValue().put(codeOf(kind)).putInt(epoch).putLong(timeMs);
            return new Entry(key(group), Keys.finish(value).concat(ByteString.copyFromUtf8(protocolType)));
        }

        public GroupListing listing() {
            return new GroupListing(group, kind, protocolType, State.EMPTY, 0);
        }
    }

    private GroupRecords() {}

    public static String groupOf(Entry entry) {
        return Keys.groupOf(entry.key());
    }

    public static Entry known(String group) {
        return new Entry(Keys.of(Keys.KNOWN, group), Keys.finish(newValue()));
    }

    public static ByteString statePrefix(String group) {
        return Keys.of(Keys.STATE, group);
    }

    public static boolean isState(ByteString key) {
        return Keys.typeOf(key) == Keys.STATE;
    }

    /** One of a group's own entries, as it is stored. */
    public static Entry wrapState(String group, Kind kind, Entry own) {
        ByteString value = own.value();
        return new Entry(
                statePrefix(group)
                        .concat(ByteString.copyFrom(new byte[] {codeOf(kind)}))
                        .concat(own.key()),
                value == null ? null : Keys.finish(newValue()).concat(value));
    }

    public static Entry unwrapState(Entry stored) {
        ByteBuffer key = Keys.rest(stored.key());
        return new Entry(
                ByteString.copyFrom(key.position(key.position() + 1)),
                ByteString.copyFrom(Keys.value(stored, VERSION)));
    }

    public static Kind kindOfState(Entry stored) {
        return KINDS_BY_CODE.get(Keys.rest(stored.key()).get());
    }

    private static byte codeOf(Kind kind) {
        return (byte) KINDS_BY_CODE.indexOf(kind);
    }

    private static ByteBuffer newValue() {
        return ByteBuffer.allocate(VALUE_BYTES_MAX).putShort(VERSION);
    }
}
