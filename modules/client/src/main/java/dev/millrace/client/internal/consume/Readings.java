package dev.millrace.client.internal.consume;

import dev.millrace.client.MillraceException;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.cluster.ClusterView;
import dev.millrace.client.internal.meters.Meters;
import dev.millrace.client.internal.transport.Transport;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The polling thread's side of a fetcher: which partitions are read, from where, and which are paused. It never waits. */
public final class Readings {
    private final Transport transport;
    private final Meters meters;
    private final Fetcher fetcher;
    private final Inbox inbox;
    private final Map<TopicPartition, Reading> readings = new LinkedHashMap<>();
    /** The fetcher hears of these at the next take, so that an assignment followed by seeks fetches nothing in vain. */
    private final Set<TopicPartition> changed = new LinkedHashSet<>();

    private volatile boolean closed;

    /** On the transport's thread, where {@code onArrival} runs whenever there may be more to take. */
    public Readings(Transport transport, ClusterView cluster, int prefetchBytes, Runnable onArrival) {
        this.transport = transport;
        this.meters = cluster.meters();
        this.fetcher = new Fetcher(transport, cluster, prefetchBytes, onArrival);
        this.inbox = fetcher.inbox();
    }

    public List<TopicPartition> partitions() {
        return List.copyOf(readings.keySet());
    }

    public boolean has(TopicPartition partition) {
        return readings.containsKey(partition);
    }

    /** Throws {@link IllegalArgumentException} if the partition is not read. */
    public Reading get(TopicPartition partition) {
        Reading reading = readings.get(partition);
        if (reading == null) {
            throw new IllegalArgumentException(partition + " is not assigned to this consumer");
        }
        return reading;
    }

    /** In place of any other of its partition, and paused if that was. */
    public void read(Reading reading) {
        Reading old = readings.put(reading.partition(), reading);
        if (old != null) {
            reading.paused = old.paused;
            silence(old);
        }
        changed.add(reading.partition());
    }

    public void drop(TopicPartition partition) {
        silence(get(partition));
        readings.remove(partition);
        changed.add(partition);
    }

    /** Nothing more of it is handed out, not even its failure. */
    public void silence(Reading reading) {
        reading.cancel();
        inbox.reconsider();
    }

    /** What it has prefetched is kept, for as long as others do not need the room. */
    public void pause(TopicPartition partition) {
        get(partition).paused = true;
    }

    public void resume(TopicPartition partition) {
        Reading reading = get(partition);
        reading.paused = false;
        inbox.reconsider();
        if (!reading.started) {
            changed.add(partition);
        }
    }

    /** What is there, perhaps nothing. Throws {@link MillraceException} if a failure is next in line. */
    public List<StoredRecord> take(int maxRecords) {
        tellFetcher();
        List<StoredRecord> records = inbox.take(maxRecords);
        if (records.isEmpty() && inbox.isFull() && inbox.hasSetAside()) {
            evictPaused();
            records = inbox.take(maxRecords);
        }
        meters.onPolled(records);
        return records;
    }

    /** From any thread. */
    public void close() {
        closed = true;
        transport.execute(fetcher::close);
    }

    /** Paused partitions have filled the inbox. If others are waiting, they must fetch again when they resume. */
    private void evictPaused() {
        List<Reading> paused =
                readings.values().stream().filter(Reading::isPaused).toList();
        if (paused.size() < readings.size()) {
            paused.stream()
                    .filter(reading -> reading.started)
                    .map(Reading::rest)
                    .forEach(this::read);
            tellFetcher();
        }
    }

    private void tellFetcher() {
        if (changed.isEmpty()) {
            return;
        }
        List<TopicPartition> stopping = List.copyOf(changed);
        List<Reading> starting = new ArrayList<>();
        changed.clear();
        for (TopicPartition partition : stopping) {
            Reading reading = readings.get(partition);
            if (reading != null && !reading.paused) {
                reading.started = true;
                starting.add(reading);
            }
        }
        transport.execute(() -> {
            if (!closed) {
                stopping.forEach(fetcher::stop);
                starting.forEach(fetcher::start);
            }
        });
    }
}
