package dev.millrace.coordinator.table;

import com.google.protobuf.ByteString;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A partition of an internal topic as a sorted map, for as long as this node leads it. Reads see every earlier write,
 * and are answered once those are committed. Callbacks run in the order of the calls.
 *
 * <p>A write that fails ends the table: whatever is waiting fails too, and whoever decided on the strength of those
 * writes must forget them. If the node still leads, a new table follows.
 */
public interface Table {
    /** Hears of the partitions that this node leads, once all that they hold is applied. */
    interface Listener {
        void opened(PartitionId partition, Table table);

        /** Comes before the waiting callbacks fail. */
        void ended(PartitionId partition, Failure why);
    }

    /** All or none. The callback gets nothing once they are committed. With no entries, it waits for earlier writes. */
    void write(List<Entry> entries, Consumer<Optional<Failure>> callback);

    /** The callback gets the keys that have a value. */
    void get(List<ByteString> keys, Consumer<Result<Map<ByteString, ByteString>>> callback);

    /** In unsigned order: up to {@code limit} entries with the prefix, past {@code after}, which may be empty. */
    void scan(ByteString prefix, ByteString after, int limit, Consumer<Result<List<Entry>>> callback);
}
