package dev.millrace.coordinator.table;

import dev.millrace.broker.InternalLogs;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.KeyValueStores;
import dev.millrace.runtime.Loop;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/** A broker's replicas of internal topics, all applied into one key-value store, and the tables of those that it leads. */
public final class Tables {
    private static final long MEASURE_MS = 1_000;

    /** What the gauges show. They are read on another thread. */
    private record Measures(long open, long loading, long unappliedOffsets, long backlogBytes, long storeFailures) {}

    private final TableParts parts;
    private final Map<PartitionId, TableReplica> replicas = new LinkedHashMap<>();
    private volatile Measures measures = new Measures(0, 0, 0, 0, 0);

    /**
     * It does no I/O. The store is created in the folder once a replica has records.
     *
     * @param hearsController whether this node would soon learn that it has been deposed
     */
    public Tables(
            Loop loop, KeyValueStores stores, Path folder, BooleanSupplier hearsController, MeterRegistry meters) {
        var store = new Store(loop, stores, folder, this::storeChanged);
        this.parts = new TableParts(loop, store, new Backlog(), hearsController);
        Gauge.builder("millrace.tables.led", () -> measures.open)
                .tag("state", "open")
                .register(meters);
        Gauge.builder("millrace.tables.led", () -> measures.loading)
                .tag("state", "loading")
                .register(meters);
        Gauge.builder("millrace.tables.unapplied", () -> measures.unappliedOffsets)
                .baseUnit("records")
                .register(meters);
        Gauge.builder("millrace.tables.backlog", () -> measures.backlogBytes)
                .baseUnit("bytes")
                .register(meters);
        FunctionCounter.builder("millrace.tables.store.failures", this, tables -> tables.measures.storeFailures)
                .register(meters);
        loop.repeat(MEASURE_MS, this::measure);
    }

    /** Call this before the broker has registered. */
    public void follow(InternalLogs logs, String topic, Table.Listener listener) {
        logs.observe(topic, new InternalLogs.Observer() {
            @Override
            public void changed(PartitionId partition, InternalLogs.Replica replica) {
                replicas.computeIfAbsent(partition, id -> new TableReplica(parts, topic, id, replica, listener))
                        .changed();
            }

            @Override
            public void gone(PartitionId partition) {
                TableReplica replica = replicas.remove(partition);
                if (replica != null) {
                    replica.leave();
                }
            }
        });
    }

    /**
     * For a partition with no open table: {@code NOT_COORDINATOR} if this broker does not lead it, {@code
     * COORDINATOR_LOADING} while a new leader catches up, and else what went wrong.
     */
    public Failure whyNoTable(PartitionId partition) {
        TableReplica replica = replicas.get(partition);
        return replica == null ? TableReplica.DEPOSED : replica.whyNoTable();
    }

    /** Ends every table, and flushes the store so that the next run has nothing to replay. */
    public void close(Runnable onClosed) {
        parts.store().close(onClosed);
    }

    private void storeChanged() {
        List.copyOf(replicas.values()).forEach(TableReplica::storeChanged);
    }

    private void measure() {
        measures = new Measures(
                count(TableReplica::isOpen),
                count(TableReplica::isLoading),
                replicas.values().stream()
                        .mapToLong(TableReplica::unappliedOffsets)
                        .sum(),
                parts.backlog().bytes(),
                parts.store().failures());
    }

    private long count(Predicate<TableReplica> test) {
        return replicas.values().stream().filter(test).count();
    }
}
