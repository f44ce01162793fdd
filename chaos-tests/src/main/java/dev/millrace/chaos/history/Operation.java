package dev.millrace.chaos.history;

/** One thing that a client did, as evidence. Times are those of the history's clock. */
public sealed interface Operation {
    /** For an offset that nobody was told. */
    long NO_OFFSET = -1;

    /** The offset is where the value was acknowledged or, failing that, first read. */
    record Write(String sender, String partition, int value, long sentMs, Outcome outcome, long answeredMs, long offset)
            implements Operation {
        @Override
        public String toString() {
            String sent = sender + " sent value " + value + " to " + partition + " at " + sentMs + " ms";
            return sent
                    + switch (outcome) {
                        case PENDING -> ", and has no answer";
                        case SUCCEEDED -> ", acknowledged at " + answeredMs + " ms with offset " + offset;
                        case FAILED -> ", refused at " + answeredMs + " ms";
                        case UNKNOWN -> ", and gave up at " + answeredMs + " ms";
                    };
        }
    }

    record Read(String reader, String partition, long offset, int value, long atMs) implements Operation {
        @Override
        public String toString() {
            return reader + " read value " + value + " at offset " + offset + " of " + partition + " at " + atMs
                    + " ms";
        }
    }

    /** Anything else that a reader saw, such as where it stood or what was wrong with a record. */
    record Note(String reader, String text, long atMs) implements Operation {
        @Override
        public String toString() {
            return reader + " " + text + " at " + atMs + " ms";
        }
    }
}
