package dev.millrace.chaos.history;

import static java.util.stream.Collectors.joining;

import java.util.List;

/** A broken promise, and the operations that prove it. */
public record Anomaly(Kind kind, String partition, List<Operation> evidence) {
    public enum Kind {
        CONFLICT("one offset holds two values"),
        DUPLICATE("one value lies at two offsets"),
        LOST("an acknowledged record was never read, though a later one was"),
        UNSEEN("an acknowledged record was still unread at the end"),
        VANISHED("a record that had been read is no longer in the log"),
        FAILED_WRITE_READ("a record was read although its write was refused"),
        REORDERED("a producer's records lie out of order"),
        SKIPPED("a consumer skipped a record"),
        WENT_BACK("a consumer went backwards"),
        DAMAGED("a consumer was given a damaged record"),
        FOREIGN("a record was read that nobody sent to this partition"),
        DELETED_EARLY("the log starts past a record that no setting or call allowed to go"),
        START_WENT_BACK("the log starts below where a client had been told"),
        LAST_VALUE_LOST("the last value of a key is gone"),
        COMPACTED_EARLY("a record was compacted away within the minimum lag"),
        TOMBSTONE_GONE_EARLY("a tombstone is gone before its time"),
        KEY_CAME_BACK("a reader was shown a deleted key's value, and not its tombstone"),
        TWO_OWNERS("two members of a group owned the partition at once"),
        COMMIT_LOST("a group's offset is older than a commit that was acknowledged"),
        COMMIT_WENT_BACK("a group's offset went back to an older commit"),
        FOREIGN_COMMIT("a group has an offset that nobody committed");

        private final String meaning;

        Kind(String meaning) {
            this.meaning = meaning;
        }

        public String meaning() {
            return meaning;
        }
    }

    @Override
    public String toString() {
        return kind + " in " + partition + ": " + kind.meaning
                + evidence.stream().map(operation -> "\n  " + operation).collect(joining());
    }
}
