package dev.millrace.chaos.real.load;

import dev.millrace.chaos.history.Cursor;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** A consumer that tells the ledger all that it is shown. For one thread. */
final class Reading implements AutoCloseable {
    private final Reader reader;
    private final Ledger ledger;
    private final List<Cursor> cursors;
    private final Progress progress;
    private long count;

    Reading(String name, Reader reader, Ledger ledger) {
        this.reader = reader;
        this.ledger = ledger;
        this.cursors = ledger.cursors(name);
        this.progress = new Progress(ledger);
    }

    Progress progress() {
        return progress;
    }

    /** Returns how many records came. */
    int poll() {
        return poll((partition, value) -> {});
    }

    /** It also tells of each record's partition and value. */
    int poll(BiConsumer<Integer, Integer> onRead) {
        long before = count;
        reader.poll((partition, offset, payload) -> {
            count++;
            ledger.read(cursors.get(partition), offset, payload).ifPresent(value -> {
                progress.reached(partition, value);
                onRead.accept(partition, value);
            });
        });
        return (int) (count - before);
    }

    /** Follows the consumer past offsets that gave no record. */
    void passGaps() {
        for (int partition = 0; partition < cursors.size(); partition++) {
            ledger.passTo(cursors.get(partition), reader.position(partition));
        }
    }

    long position(int partition) {
        return cursors.get(partition).next();
    }

    void seek(int partition, long offset) {
        reader.seek(partition, offset);
        ledger.seek(cursors.get(partition), offset);
    }

    List<Long> endOffsets() {
        return reader.endOffsets();
    }

    boolean hasReached(List<Long> offsets) {
        return IntStream.range(0, offsets.size()).allMatch(partition -> position(partition) >= offsets.get(partition));
    }

    void reachedEnd() {
        cursors.forEach(ledger::reachedEnd);
    }

    @Override
    public void close() {
        reader.close();
    }
}
