package dev.millrace.coordinator.table;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.records.RecordCursor;
import dev.millrace.runtime.KeyValueStore;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Tag;

/** Under any mix of calls and faults, a table is the map that its log spells out, with its own writes on top. */
class TableModelTest {
    private static final byte[] KEY_BYTES = {0, 1, -1};

    private TableNode node;
    private RandomGenerator random;
    private Table modelled;
    private NavigableMap<ByteString, ByteString> model;
    private Queue<Object> unanswered;
    private List<ByteString> neverWritten;
    private int values;
    private int readsChecked;

    @Tag("A42")
    @Property(tries = 200, seed = "4")
    void aTableIsItsLog(@ForAll long seed) {
        node = new TableNode(seed);
        random = node.simulation.random();
        unanswered = new ArrayDeque<>();
        neverWritten = new ArrayList<>();
        readsChecked = 0;
        node.lead();

        for (int step = 0; step < 300; step++) {
            if (random.nextInt(8) == 0) {
                disturb();
            } else if (node.table != null) {
                call();
            }
            if (random.nextInt(3) == 0) {
                node.log.commit();
            }
            run(random.nextBoolean() ? 0 : random.nextInt(40));
        }
        heal();

        assertThat(unanswered).isEmpty();
        assertThat(readsChecked).isPositive();
        assertThat(node.meters.get("millrace.tables.backlog").gauge().value()).isZero();
        assertThat(loggedEntries()).noneMatch(entry -> neverWritten.contains(entry.value()));
    }

    private void disturb() {
        ScriptedLog log = node.log;
        switch (random.nextInt(12)) {
            case 0 -> {
                log.follow();
                log.receive(someEntries());
            }
            case 1 -> log.cut(random.nextBoolean() ? log.highWatermark() : random.nextLong(log.end() + 1));
            case 2 -> log.abandonWrites(ErrorCode.TIMED_OUT.because("no answer"));
            case 3 -> log.refusal = ErrorCode.NOT_ENOUGH_REPLICAS.because("too few");
            case 4 -> node.machine.damageStores();
            case 5 -> node.machine.setDiskCapacity(0);
            case 6 -> node.machine.stallDisk(100);
            case 7 -> {
                log.forgetHighWatermark();
                unanswered.clear();
                node.restart();
            }
            default -> mend();
        }
    }

    private void mend() {
        node.log.refusal = null;
        node.machine.setDiskCapacity(Long.MAX_VALUE);
        if (node.log.ledEpoch() < 0) {
            node.log.lead();
        }
    }

    private void heal() {
        mend();
        for (int round = 0; round < 3; round++) {
            node.log.commit();
            run(3_000);
            if (node.table != null) {
                scan(ByteString.EMPTY, ByteString.EMPTY, Integer.MAX_VALUE);
            }
        }
        run(2_000);
        assertThat(node.table).isNotNull();
    }

    /** A new table must start from its log as it is at that moment. */
    private void run(long durationMs) {
        node.simulation.tryRunUntil(
                () -> {
                    if (node.table != null && !node.table.equals(modelled)) {
                        modelled = node.table;
                        model = new TreeMap<>(KeyValueStore.ORDER);
                        loggedEntries().forEach(this::applyToModel);
                    }
                    return false;
                },
                durationMs);
    }

    private void call() {
        run(0);
        if (node.table == null) {
            return;
        }
        switch (random.nextInt(7)) {
            case 0, 1, 2 -> write(someEntries());
            case 3 -> get(Stream.generate(this::someKey).limit(4).toList());
            case 4 -> node.table.confirmLeadership();
            default -> scan(someKey(random.nextInt(2)), someKey(), random.nextInt(5));
        }
    }

    private void write(List<Entry> entries) {
        entries.forEach(this::applyToModel);
        node.table.write(entries, inOrder(failure -> {
            List<ByteString> written = entries.stream()
                    .map(Entry::value)
                    .filter(value -> value != null)
                    .toList();
            if (failure.isPresent() && failure.get().code() != ErrorCode.TIMED_OUT) {
                neverWritten.addAll(written);
            }
        }));
    }

    private void get(List<ByteString> keys) {
        Map<ByteString, ByteString> expected = new HashMap<>(model);
        expected.keySet().retainAll(keys);
        node.table.get(keys, expect(expected));
    }

    private void scan(ByteString prefix, ByteString after, int limit) {
        List<Entry> expected = model.tailMap(after, after.isEmpty()).entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(prefix))
                .limit(limit)
                .map(entry -> new Entry(entry.getKey(), entry.getValue()))
                .toList();
        node.table.scan(prefix, after, limit, expect(expected));
    }

    private <T> Consumer<Result<T>> expect(T expected) {
        return inOrder(result -> {
            if (result.isOk()) {
                readsChecked++;
                assertThat(result.value()).isEqualTo(expected);
            }
        });
    }

    private <T> Consumer<T> inOrder(Consumer<T> check) {
        Object call = new Object();
        unanswered.add(call);
        return answer -> {
            assertThat(unanswered.remove()).isSameAs(call);
            check.accept(answer);
        };
    }

    private void applyToModel(Entry entry) {
        model.compute(entry.key(), (key, old) -> entry.value());
    }

    private List<Entry> loggedEntries() {
        List<Entry> entries = new ArrayList<>();
        for (Batch batch : node.log.batches()) {
            for (var records = new RecordCursor(batch); records.next(); ) {
                if (records.key() != null) {
                    entries.add(new Entry(
                            ByteString.copyFrom(records.key()),
                            records.value() == null ? null : ByteString.copyFrom(records.value())));
                }
            }
        }
        return entries;
    }

    private List<Entry> someEntries() {
        return Stream.generate(
                        () -> new Entry(someKey(), random.nextInt(3) == 0 ? null : TableNode.bytes("v" + values++)))
                .limit(random.nextInt(4))
                .toList();
    }

    private ByteString someKey() {
        return someKey(random.nextInt(4));
    }

    private ByteString someKey(int length) {
        byte[] key = new byte[length];
        for (int i = 0; i < length; i++) {
            key[i] = KEY_BYTES[random.nextInt(KEY_BYTES.length)];
        }
        return ByteString.copyFrom(key);
    }
}
