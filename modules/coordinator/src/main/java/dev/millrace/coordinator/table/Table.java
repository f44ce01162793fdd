package dev.millrace.coordinator.table;

import com.google.protobuf.ByteString;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A partition of an internal topic as a sorted map, for as long as this node leads it. Reads see every earlier write,
 * and are answered once those are committed. Callbacks run in the order of the calls, and never inside one.
 *
 * <p>A write that fails ends the table: whatever is waiting fails too, and whoever decided on the strength of those
 * writes must forget them. If the node still leads, a new table follows. A write fails with
 * {@code TIMED_OUT} if it may have been made; any other failure is {@code NOT_COORDINATOR} or
 * {@code COORDINATOR_NOT_AVAILABLE}.
 */
public interface Table {
    /** A larger write fails. An entry counts as its key, its value and 36 bytes. */
    int WRITE_BYTES_MAX = 8 << 20;

    /** Hears of the partitions that this node leads, once all that they hold is applied. */
    interface Listener {
        void opened(PartitionId partition, Table table);

        /** Comes before the waiting callbacks fail. */
        void ended(PartitionId partition, Failure why);
    }

    /**
     * All or none. The callback gets nothing once they are committed. With no entries, it waits for earlier writes; and
     * on a node that has lost touch with the controller, as {@link #confirmLeadership} does.
     */
    void write(List<Entry> entries, Consumer<Optional<Failure>> callback);

    /** The callback gets the keys that have a value. */
    void get(List<ByteString> keys, Consumer<Result<Map<ByteString, ByteString>>> callback);

    /** In unsigned order: up to {@code limit} entries with the prefix, past {@code after}, which may be empty. */
    void scan(ByteString prefix, ByteString after, int limit, Consumer<Result<List<Entry>>> callback);

    /**
     * Holds up later answers until a commit has shown that this node still leads, so that they miss nothing that a
     * successor has acknowledged. Where nothing can commit, it ends the table as a write would.
     */
    void confirmLeadership();

    /** Why a write would probably fail now. Refusing a request with this keeps the table, and so its reads, going. */
    @Nullable
    Failure obstacle();
}
