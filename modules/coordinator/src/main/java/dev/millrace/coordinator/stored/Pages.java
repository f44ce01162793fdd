package dev.millrace.coordinator.stored;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.coordinator.table.Table;
import dev.millrace.proto.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** Reads a range of a table by the page, so that the loop is free between pages. */
public final class Pages {
    private static final int ENTRIES_MAX = 500;

    /** Takes the pages, in order. */
    public interface Reader {
        /** Run {@code next} for the next page or the end, or drop it to stop. */
        void page(List<Entry> entries, Runnable next);
    }

    private Pages() {}

    public static void read(
            Table table, ByteString prefix, Reader reader, Consumer<Failure> onFailure, Runnable onEnd) {
        readAfter(ByteString.EMPTY, table, prefix, reader, onFailure, onEnd);
    }

    /** Every entry with the prefix, decoded. */
    public static <T> void readAll(
            Table table,
            ByteString prefix,
            Function<Entry, T> decoder,
            Consumer<Failure> onFailure,
            Consumer<List<T>> onEnd) {
        List<T> all = new ArrayList<>();
        Reader collect = (entries, next) -> {
            entries.forEach(entry -> all.add(decoder.apply(entry)));
            next.run();
        };
        read(table, prefix, collect, onFailure, () -> onEnd.accept(all));
    }

    private static void readAfter(
            ByteString after,
            Table table,
            ByteString prefix,
            Reader reader,
            Consumer<Failure> onFailure,
            Runnable onEnd) {
        table.scan(prefix, after, ENTRIES_MAX, Callbacks.split(onFailure, page -> {
            if (page.size() < ENTRIES_MAX) {
                reader.page(page, onEnd);
            } else {
                ByteString last = page.get(page.size() - 1).key();
                reader.page(page, () -> readAfter(last, table, prefix, reader, onFailure, onEnd));
            }
        }));
    }
}
