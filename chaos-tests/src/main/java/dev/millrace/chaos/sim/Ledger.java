package dev.millrace.chaos.sim;

import dev.millrace.chaos.history.Anomaly;
import dev.millrace.chaos.history.Anomaly.Kind;
import dev.millrace.chaos.history.Compaction;
import dev.millrace.chaos.history.Cursor;
import dev.millrace.chaos.history.History;
import dev.millrace.chaos.history.Keying;
import dev.millrace.chaos.history.Partition;
import dev.millrace.chaos.history.Sender;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.sim.Simulation;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;

/** The run's {@link History}, with an account for each partition that clients use. The first anomaly ends the run. */
final class Ledger {
    /** What is wrong even where records may be lost. */
    private static final Set<Kind> NEVER_EXCUSED = EnumSet.of(Kind.FAILED_WRITE_READ, Kind.DAMAGED, Kind.FOREIGN);

    private final History history;
    private final Map<PartitionId, Account> accounts = new LinkedHashMap<>();
    private final Map<UUID, Lifetime> lifetimes = new HashMap<>();
    private final Set<String> lossy = new HashSet<>();
    private final Set<Long> producerIds = new HashSet<>();
    private final Consumer<Account> onOpened;

    Ledger(Simulation simulation, Consumer<Account> onOpened) {
        this.history = new History(simulation::nowMs, this::found);
        this.onOpened = onOpened;
    }

    History history() {
        return history;
    }

    Account account(PartitionId id) {
        Account account = accounts.get(id);
        if (account == null) {
            account = new Account(id);
            accounts.put(id, account);
            onOpened.accept(account);
        }
        return account;
    }

    List<PartitionId> partitions() {
        return List.copyOf(accounts.keySet());
    }

    /** Before a topic's first use: its records are to have keys, and may be removed as the answer is told to allow. */
    Lifetime keyBy(UUID topicId, Keying keying) {
        return lifetimes.computeIfAbsent(topicId, id -> new Lifetime(history, keying));
    }

    /** Only a keyed topic's checks depend on the clocks. */
    void allowClockErrors(ClockErrors clocks, SimulatedNode node) {
        for (Lifetime lifetime : lifetimes.values()) {
            clocks.look(node);
            history.allowClockError(clocks.excusedMs(lifetime.mayHaveAppendTimes()));
        }
    }

    List<Account> keyedAccounts() {
        return accounts.values().stream()
                .filter(account -> account.lifetime.isPresent())
                .toList();
    }

    void forget(UUID deletedTopicId) {
        for (PartitionId id : partitions()) {
            if (id.topicId().equals(deletedTopicId)) {
                account(id).partition.forget();
                accounts.remove(id);
            }
        }
    }

    void allowLoss(PartitionId id) {
        lossy.add(id.toString());
    }

    void gotProducerId(long producerId) {
        if (!producerIds.add(producerId)) {
            throw new AssertionError("producer id " + producerId + " was given out twice");
        }
    }

    private void found(Anomaly anomaly) {
        if (NEVER_EXCUSED.contains(anomaly.kind()) || !lossy.contains(anomaly.partition())) {
            throw new AssertionError(anomaly);
        }
    }

    /** One partition's part of the history. */
    final class Account {
        final PartitionId id;
        final Partition partition;
        /** For writes that are sent once, with no producer id. */
        final Sender loneWrites;

        private final Optional<Lifetime> lifetime;
        private long promisedEnd;

        private Account(PartitionId id) {
            this.id = id;
            this.partition = history.partition(id.toString());
            this.loneWrites = partition.unorderedSender("a lone write");
            this.lifetime = Optional.ofNullable(lifetimes.get(id.topicId()));
            lifetime.ifPresent(keyed -> keyed.cover(partition));
        }

        /** Empty for a partition that keeps every record. */
        Optional<Lifetime> lifetime() {
            return lifetime;
        }

        boolean mayBeCompacted() {
            return partition.compaction().filter(Compaction::isAllowed).isPresent();
        }

        /** Whether a reader may rightly be told that this offset is below the start. */
        boolean mayStartAbove(long offset) {
            return partition.retention().allowedStart() > offset;
        }

        Payload payload(int value, int bodyBytes) {
            return lifetime.map(keyed -> keyed.payload(value, bodyBytes))
                    .orElseGet(() -> Payload.plain(value, bodyBytes));
        }

        /** The offset after the last record that a client was told is committed. */
        long promisedEnd() {
            return promisedEnd;
        }

        /** Whether it may have lost committed records, by an unclean election. */
        boolean isLossy() {
            return lossy.contains(partition.name());
        }

        void acknowledged(int value, long offset) {
            promised(offset + 1);
            history.succeeded(value, offset);
        }

        void failed(int value, boolean outcomeUnknown) {
            if (outcomeUnknown) {
                history.unknown(value);
            } else {
                history.failed(value);
            }
        }

        void read(Cursor cursor, Shown record) {
            promised(record.offset() + 1);
            cursor.read(record.offset(), record.value());
            if (lifetime.isPresent() && !isLossy()) {
                lifetime.get().checkTimestamp(record);
            }
        }

        void promised(long end) {
            promisedEnd = Math.max(promisedEnd, end);
        }
    }
}
