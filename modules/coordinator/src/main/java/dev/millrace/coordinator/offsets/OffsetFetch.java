package dev.millrace.coordinator.offsets;

import com.google.protobuf.ByteString;
import dev.millrace.broker.Logs;
import dev.millrace.coordinator.Offset;
import dev.millrace.coordinator.stored.Baseline;
import dev.millrace.coordinator.stored.Callbacks;
import dev.millrace.coordinator.stored.Pages;
import dev.millrace.coordinator.stored.StoredOffset;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.coordinator.table.Table;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** One question of where a group reads on: at its commits, or at the start of partitions that were added under it. */
public final class OffsetFetch {
    /** How long the leaders of added partitions have to tell their starts. */
    private static final long STARTS_MS = 500;

    private final Loop loop;
    private final Table table;
    private final MetadataView metadata;
    private final Logs logs;
    private final String group;
    private final Consumer<Result<Map<PartitionId, Offset>>> callback;
    private final Map<PartitionId, Offset> found = new LinkedHashMap<>();
    private boolean answered;

    public OffsetFetch(
            Loop loop,
            Table table,
            MetadataView metadata,
            Logs logs,
            String group,
            Consumer<Result<Map<PartitionId, Offset>>> callback) {
        this.loop = loop;
        this.table = table;
        this.metadata = metadata;
        this.logs = logs;
        this.group = group;
        this.callback = callback;
    }

    public void all() {
        Pages.Reader keepAll = (commits, next) -> {
            commits.forEach(this::keep);
            next.run();
        };
        Pages.read(
                table,
                StoredOffset.prefix(group),
                keepAll,
                this::fail,
                () -> Pages.readAll(table, Baseline.prefix(group), Baseline::read, this::fail, this::addAllStarts));
    }

    /** The caller may have heard of a partition before this node, so an index past the topic's last counts as added. */
    public void of(List<PartitionId> partitions) {
        List<ByteString> keys = new ArrayList<>();
        for (PartitionId partition : partitions) {
            Topic topic = metadata.image().topic(partition.topicId());
            if (topic != null) {
                keys.add(StoredOffset.key(group, topic.name(), partition.index()));
            }
        }
        table.get(keys, Callbacks.split(this::fail, values -> {
            keys.stream().filter(values::containsKey).forEach(key -> keep(new Entry(key, values.get(key))));
            findAdded(partitions, this::answerWithStartsOf);
        }));
    }

    private void keep(Entry entry) {
        StoredOffset stored = StoredOffset.read(entry);
        if (stored.offset().offset() >= 0 && exists(stored.partition())) {
            found.put(stored.partition(), stored.offset());
        }
    }

    private void addAllStarts(List<Baseline> baselines) {
        Set<PartitionId> added = new LinkedHashSet<>();
        for (Baseline baseline : baselines) {
            Topic topic = metadata.image().topic(baseline.topicId());
            for (int i = baseline.partitions();
                    topic != null && i < topic.partitions().size();
                    i++) {
                var partition = new PartitionId(topic.id(), i);
                if (!found.containsKey(partition)) {
                    added.add(partition);
                }
            }
        }
        answerWithStartsOf(added);
    }

    /** Of those that have no commit. */
    private void findAdded(List<PartitionId> partitions, Consumer<List<PartitionId>> then) {
        Map<UUID, List<PartitionId>> uncommitted = partitions.stream()
                .filter(partition ->
                        !found.containsKey(partition) && metadata.image().topic(partition.topicId()) != null)
                .collect(Collectors.groupingBy(PartitionId::topicId, LinkedHashMap::new, Collectors.toList()));
        List<PartitionId> added = new ArrayList<>();
        Callbacks.forEach(
                uncommitted.entrySet(),
                (topic, done) -> findAddedIn(topic.getKey(), topic.getValue(), added, done),
                outcome -> outcome.ifPresentOrElse(this::fail, () -> then.accept(added)));
    }

    private void findAddedIn(
            UUID topicId, List<PartitionId> partitions, List<PartitionId> added, Consumer<Optional<Failure>> done) {
        Consumer<List<Entry>> onLeast = least -> {
            int baseline = least.isEmpty()
                    ? Integer.MAX_VALUE
                    : Baseline.read(least.get(0)).partitions();
            partitions.stream().filter(id -> id.index() >= baseline).forEach(added::add);
            done.accept(Optional.empty());
        };
        table.scan(
                Baseline.prefix(group, topicId),
                ByteString.EMPTY,
                1,
                Callbacks.split(failure -> done.accept(Optional.of(failure)), onLeast));
    }

    /** One that cannot be asked is given a guess, so that it does not hold up the others' readers. */
    private void answerWithStartsOf(Collection<PartitionId> added) {
        if (added.isEmpty()) {
            answer();
            return;
        }
        Timer patience = loop.schedule(STARTS_MS, this::answer);
        added.forEach(partition -> found.put(partition, Offset.GUESSED_START));
        Callbacks.forEach(added, this::findStart, unused -> {
            patience.cancel();
            answer();
        });
    }

    private void findStart(PartitionId partition, Consumer<Optional<Failure>> done) {
        logs.findOffset(partition, Logs.ANY_LEADER_EPOCH, Logs.EARLIEST, start -> {
            if (start.isOk() && !answered) {
                found.put(partition, new Offset(start.value().offset(), -1, ""));
            }
            done.accept(Optional.empty());
        });
    }

    private boolean exists(PartitionId partition) {
        return metadata.image().partition(partition) != null;
    }

    private void answer() {
        if (!answered) {
            answered = true;
            callback.accept(Result.ok(found));
        }
    }

    private void fail(Failure failure) {
        callback.accept(failure.asResult());
    }
}
