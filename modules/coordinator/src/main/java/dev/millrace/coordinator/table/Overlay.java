package dev.millrace.coordinator.table;

import com.google.protobuf.ByteString;
import dev.millrace.runtime.KeyValueStore;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A table's writes that the store may not have yet. They hide what it does have. */
final class Overlay {
    private record Written(Entry entry, Draft draft) {}

    private final Backlog backlog;
    private final NavigableMap<ByteString, Written> latest = new TreeMap<>(KeyValueStore.ORDER);
    private final Deque<Draft> drafts = new ArrayDeque<>();

    Overlay(Backlog backlog) {
        this.backlog = backlog;
    }

    /** The first entries with a value, in order, once the overlay's are laid over the stored ones. */
    static List<Entry> merge(List<Entry> stored, List<Entry> overlaid, int limit) {
        if (overlaid.isEmpty()) {
            return stored;
        }
        NavigableMap<ByteString, Entry> merged = new TreeMap<>(KeyValueStore.ORDER);
        stored.forEach(entry -> merged.put(entry.key(), entry));
        overlaid.forEach(entry -> merged.put(entry.key(), entry));
        return merged.values().stream()
                .filter(entry -> entry.value() != null)
                .limit(limit)
                .toList();
    }

    /** The entries have just joined the draft. A probe has none, and is not kept. */
    void put(List<Entry> entries, Draft draft) {
        if (!entries.isEmpty() && !draft.equals(drafts.peekLast())) {
            drafts.add(draft);
        }
        entries.forEach(entry -> latest.put(entry.key(), new Written(entry, draft)));
        backlog.add(heapBytes(entries));
    }

    @Nullable
    Entry get(ByteString key) {
        Written written = latest.get(key);
        return written == null ? null : written.entry;
    }

    /** The first {@code limit} entries with a value, and the deletions among them. */
    List<Entry> scan(KeyRange range, int limit) {
        List<Entry> found = new ArrayList<>();
        int live = 0;
        for (Written written : latest.tailMap(range.start()).values()) {
            if (live == limit || !written.entry.key().startsWith(range.prefix())) {
                break;
            }
            found.add(written.entry);
            live += written.entry.value() == null ? 0 : 1;
        }
        return found;
    }

    /** Forgets the committed writes below the offset; with the largest offset, all writes. */
    void forget(long end) {
        while (!drafts.isEmpty() && drafts.element().end <= end) {
            Draft draft = drafts.remove();
            for (Entry entry : draft.entries) {
                latest.computeIfPresent(entry.key(), (key, written) -> written.draft.equals(draft) ? null : written);
            }
            backlog.add(-heapBytes(draft.entries));
        }
    }

    private static long heapBytes(List<Entry> entries) {
        return Draft.bytesOf(entries) + (long) Backlog.ITEM_BYTES * entries.size();
    }
}
