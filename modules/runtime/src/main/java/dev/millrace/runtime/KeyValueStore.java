package dev.millrace.runtime;

import com.google.protobuf.ByteString;
import java.io.Closeable;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A sorted map on disk, for what can be rebuilt from a log. A crash takes it back to an earlier write, by some megabytes
 * at most; {@link #close} keeps all. Calls block, and come from one thread. After one has thrown, only close it.
 */
public interface KeyValueStore extends Closeable {
    Comparator<ByteString> ORDER = ByteString.unsignedLexicographicalComparator();

    /** With no value, it deletes its key. */
    record Change(ByteString key, @Nullable ByteString value) {}

    @Nullable
    ByteString get(ByteString key) throws IOException;

    /** The first entries from {@code start} on and below {@code end}, in order. */
    List<Map.Entry<ByteString, ByteString>> scan(ByteString start, ByteString end, int limit) throws IOException;

    /** In order, and all or none. */
    void write(List<Change> changes) throws IOException;

    /** All or none. */
    void deleteRange(ByteString start, ByteString end) throws IOException;
}
