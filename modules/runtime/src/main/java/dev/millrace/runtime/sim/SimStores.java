package dev.millrace.runtime.sim;

import com.google.protobuf.ByteString;
import dev.millrace.runtime.KeyValueStore;
import dev.millrace.runtime.KeyValueStores;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The key-value stores on a simulated drive. They take none of its room, but cannot open or flush when it has none. */
final class SimStores {
    private static final int WRITES_PER_FLUSH = 8;

    /** What outlives a process. */
    private static final class Flushed {
        final NavigableMap<ByteString, ByteString> entries = new TreeMap<>(KeyValueStore.ORDER);
        boolean damaged;
    }

    private final Map<Path, Flushed> stores = new HashMap<>();

    /** Returns whether there was a store. */
    boolean damageAll() {
        stores.values().forEach(store -> store.damaged = true);
        return !stores.isEmpty();
    }

    KeyValueStores seenThrough(SimDisk disk) {
        return new KeyValueStores() {
            @Override
            public KeyValueStore open(Path folder) throws IOException {
                requireRoom(disk, folder);
                return new OpenStore(disk, folder, stores.computeIfAbsent(folder, absent -> new Flushed()));
            }

            @Override
            public void delete(Path folder) {
                stores.remove(folder);
            }
        };
    }

    private static void requireRoom(SimDisk disk, Path folder) throws IOException {
        if (disk.usableBytes(folder) == 0) {
            throw new KeyValueStores.NoRoomException("No space left on device");
        }
    }

    private static final class OpenStore implements KeyValueStore {
        private final SimDisk disk;
        private final Path folder;
        private final Flushed flushed;
        private final NavigableMap<ByteString, ByteString> entries;
        private final List<Consumer<NavigableMap<ByteString, ByteString>>> unflushed = new ArrayList<>();
        private boolean closed;

        OpenStore(SimDisk disk, Path folder, Flushed flushed) {
            this.disk = disk;
            this.folder = folder;
            this.flushed = flushed;
            this.entries = new TreeMap<>(flushed.entries);
        }

        @Override
        public @Nullable ByteString get(ByteString key) throws IOException {
            requireSound();
            return entries.get(key);
        }

        @Override
        public List<Map.Entry<ByteString, ByteString>> scan(ByteString start, ByteString end, int limit)
                throws IOException {
            requireSound();
            List<Map.Entry<ByteString, ByteString>> found = new ArrayList<>();
            var each = entries.subMap(start, end).entrySet().iterator();
            while (found.size() < limit && each.hasNext()) {
                found.add(Map.Entry.copyOf(each.next()));
            }
            return found;
        }

        @Override
        public void write(List<Change> changes) throws IOException {
            List<Change> copy = List.copyOf(changes);
            change(map -> copy.forEach(change -> map.compute(change.key(), (key, old) -> change.value())));
        }

        @Override
        public void deleteRange(ByteString start, ByteString end) throws IOException {
            change(map -> map.subMap(start, end).clear());
        }

        @Override
        public void close() throws IOException {
            if (!closed) {
                closed = true;
                flush();
            }
        }

        private void change(Consumer<NavigableMap<ByteString, ByteString>> change) throws IOException {
            requireSound();
            if (unflushed.size() == WRITES_PER_FLUSH) {
                flush();
            }
            change.accept(entries);
            unflushed.add(change);
        }

        private void flush() throws IOException {
            requireRoom(disk, folder);
            unflushed.forEach(change -> change.accept(flushed.entries));
            unflushed.clear();
        }

        private void requireSound() throws IOException {
            if (closed) {
                throw new IllegalStateException("the store in " + folder + " is closed");
            }
            if (flushed.damaged) {
                throw InjectedError.inputOutput();
            }
        }
    }
}
