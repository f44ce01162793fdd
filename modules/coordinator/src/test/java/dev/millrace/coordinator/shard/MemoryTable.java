package dev.millrace.coordinator.shard;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.stored.Callbacks;
import dev.millrace.coordinator.stored.LongWrite;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.coordinator.table.Table;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Loop;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Queue;
import java.util.TreeMap;
import java.util.function.Consumer;

/** A table over a map. It answers in order, a millisecond late, and a write that it has not answered can be lost. */
final class MemoryTable implements Table {
    private record Call(Runnable answer, Consumer<Failure> onFailure) {}

    final List<ByteString> scannedPrefixes = new ArrayList<>();
    int reads;
    int mostEntriesInAWrite;
    int confirmations;
    Failure obstacle;
    boolean stalled;

    private final Loop loop;
    private final NavigableMap<ByteString, ByteString> committed;
    private final NavigableMap<ByteString, ByteString> written;
    private final Queue<Call> calls = new ArrayDeque<>();

    MemoryTable(Loop loop, NavigableMap<ByteString, ByteString> committed) {
        this.loop = loop;
        this.committed = committed;
        this.written = new TreeMap<>(committed);
    }

    void fail(Failure why) {
        while (!calls.isEmpty()) {
            calls.remove().onFailure().accept(why);
        }
    }

    @Override
    public void write(List<Entry> entries, Consumer<Optional<Failure>> callback) {
        assertThat(LongWrite.bytesOf(entries)).isLessThanOrEqualTo(WRITE_BYTES_MAX);
        mostEntriesInAWrite = Math.max(mostEntriesInAWrite, entries.size());
        apply(entries, written);
        Runnable commit = () -> {
            apply(entries, committed);
            callback.accept(Optional.empty());
        };
        enqueue(new Call(commit, why -> callback.accept(Optional.of(why))));
    }

    @Override
    public void get(List<ByteString> keys, Consumer<Result<Map<ByteString, ByteString>>> callback) {
        Map<ByteString, ByteString> found = new LinkedHashMap<>();
        keys.forEach(key -> found.computeIfAbsent(key, written::get));
        read(found, callback);
    }

    @Override
    public void scan(ByteString prefix, ByteString after, int limit, Consumer<Result<List<Entry>>> callback) {
        scannedPrefixes.add(prefix);
        var tail = after.isEmpty() ? written.tailMap(prefix, true) : written.tailMap(after, false);
        read(
                tail.entrySet().stream()
                        .takeWhile(found -> found.getKey().startsWith(prefix))
                        .limit(limit)
                        .map(found -> new Entry(found.getKey(), found.getValue()))
                        .toList(),
                callback);
    }

    @Override
    public void confirmLeadership() {
        confirmations++;
    }

    @Override
    public Failure obstacle() {
        return obstacle;
    }

    private <T> void read(T value, Consumer<Result<T>> callback) {
        reads++;
        enqueue(new Call(() -> callback.accept(Result.ok(value)), Callbacks.failing(callback)));
    }

    private void enqueue(Call call) {
        calls.add(call);
        loop.schedule(1, this::answerNext);
    }

    private void answerNext() {
        if (stalled) {
            loop.schedule(1, this::answerNext);
        } else if (!calls.isEmpty()) {
            calls.remove().answer().run();
        }
    }

    private static void apply(List<Entry> entries, Map<ByteString, ByteString> map) {
        entries.forEach(change -> map.compute(change.key(), (key, old) -> change.value()));
    }
}
