package dev.millrace.coordinator.table;

import com.google.protobuf.ByteString;
import dev.millrace.proto.PartitionId;
import dev.millrace.records.Batch;
import dev.millrace.records.RecordCursor;
import dev.millrace.runtime.KeyValueStore;
import dev.millrace.runtime.KeyValueStore.Change;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * One partition's part of the store. On the worker.
 *
 * <p>Its keys start with the topic's name, a zero byte and the partition's index. That alone holds what is {@link
 * Applied}; each entry lies under that, a zero byte and its own key.
 */
final class Shelf {
    private static final ByteString ZERO = ByteString.copyFrom(new byte[1]);

    private final UUID topicId;
    private final ByteString appliedKey;
    private final ByteString entryPrefix;

    Shelf(String topic, PartitionId partition) {
        this.topicId = partition.topicId();
        this.appliedKey = ByteString.copyFromUtf8(topic)
                .concat(ZERO)
                .concat(ByteString.copyFrom(ByteBuffer.allocate(Integer.BYTES).putInt(0, partition.index())));
        this.entryPrefix = appliedKey.concat(ZERO);
    }

    Applied applied(KeyValueStore store) throws IOException {
        ByteString encoded = store.get(appliedKey);
        return encoded == null ? Applied.NOTHING : Applied.decode(encoded);
    }

    Applied clear(KeyValueStore store) throws IOException {
        store.deleteRange(appliedKey, KeyRange.endOf(appliedKey));
        return Applied.NOTHING;
    }

    /** Applies one or more committed batches, all or none. The first ends past what is applied. */
    Applied apply(KeyValueStore store, ByteBuffer batches) throws IOException {
        List<Change> changes = new ArrayList<>();
        var records = new RecordCursor();
        Batch batch;
        int position = 0;
        do {
            batch = Batch.at(batches, position);
            position += batch.sizeBytes();
            for (records.open(batch); !batch.isControl() && records.next(); ) {
                ByteBuffer key = records.key();
                ByteBuffer value = records.value();
                if (key != null) {
                    changes.add(new Change(
                            entryPrefix.concat(ByteString.copyFrom(key)),
                            value == null ? null : ByteString.copyFrom(value)));
                }
            }
        } while (position < batches.limit());
        var applied = new Applied(topicId, batch.endOffset(), batch.leaderEpoch());
        changes.add(new Change(appliedKey, applied.encode()));
        store.write(changes);
        return applied;
    }

    Map<ByteString, ByteString> get(KeyValueStore store, List<ByteString> keys) throws IOException {
        Map<ByteString, ByteString> found = new LinkedHashMap<>();
        for (ByteString key : keys) {
            ByteString value = store.get(entryPrefix.concat(key));
            if (value != null) {
                found.put(key, value);
            }
        }
        return found;
    }

    List<Entry> scan(KeyValueStore store, KeyRange range, int limit) throws IOException {
        if (range.isEmpty()) {
            return List.of();
        }
        ByteString end = KeyRange.endOf(entryPrefix.concat(range.prefix()));
        return store.scan(entryPrefix.concat(range.start()), end, limit).stream()
                .map(found -> new Entry(found.getKey().substring(entryPrefix.size()), found.getValue()))
                .toList();
    }
}
