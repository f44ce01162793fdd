package dev.millrace.chaos.history;

/** One producer's writes to one partition. */
public final class Sender {
    private final History history;
    private final int id;
    private final String name;
    private final Partition partition;
    private final boolean ordered;

    Sender(History history, int id, String name, Partition partition, boolean ordered) {
        this.history = history;
        this.id = id;
        this.name = name;
        this.partition = partition;
        this.ordered = ordered;
    }

    /** The value for one new record: one more than the history's last. Call this before the record leaves. */
    public int send() {
        int value = history.begin(id);
        partition.compaction().ifPresent(compaction -> compaction.sent(value));
        return value;
    }

    String name() {
        return name;
    }

    Partition partition() {
        return partition;
    }

    boolean isOrdered() {
        return ordered;
    }
}
