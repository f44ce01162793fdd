package dev.millrace.chaos.sim;

import com.google.protobuf.ByteString;
import dev.millrace.runtime.KeyValueStore;
import dev.millrace.runtime.KeyValueStores;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The key-value stores of one run of a node, which uses only one, with a look inside. */
final class WatchedStores implements KeyValueStores {
    private static final ByteString PAST_EVERY_KEY = ByteString.copyFrom(new byte[] {-1});

    private final KeyValueStores stores;
    private @Nullable KeyValueStore opened;

    WatchedStores(KeyValueStores stores) {
        this.stores = stores;
    }

    @Override
    public KeyValueStore open(Path folder) throws IOException {
        opened = stores.open(folder);
        return opened;
    }

    @Override
    public void delete(Path folder) throws IOException {
        opened = null;
        stores.delete(folder);
    }

    List<Map.Entry<ByteString, ByteString>> entries() throws IOException {
        try {
            return opened == null ? List.of() : opened.scan(ByteString.EMPTY, PAST_EVERY_KEY, Integer.MAX_VALUE);
        } catch (IllegalStateException closedForWantOfRoom) {
            return List.of();
        }
    }
}
