package dev.millrace.storage.cleaner;

import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** When to look at each of many things, with one timer for all of them, and a bounded number of looks in a turn. */
final class Agenda<T> {
    private static final int MAX_LOOKS_A_TURN = 128;

    private record Entry<T>(long atMs, long sequence, T item) {}

    private final Loop loop;
    private final Consumer<T> look;
    private final Map<T, Entry<T>> byItem = new HashMap<>();
    private final NavigableSet<Entry<T>> byTime =
            new TreeSet<>(Comparator.<Entry<T>>comparingLong(Entry::atMs).thenComparingLong(Entry::sequence));
    private long sequence;
    private @Nullable Timer timer;
    private long timerAtMs = Long.MAX_VALUE;

    Agenda(Loop loop, Consumer<T> look) {
        this.loop = loop;
        this.look = look;
    }

    /** Has the item looked at after this delay, unless it is to be sooner. Never inside this call. */
    void lookWithin(long delayMs, T item) {
        long atMs = loop.nowMs() + delayMs;
        Entry<T> earlier = byItem.get(item);
        if (earlier != null) {
            if (earlier.atMs() <= atMs) {
                return;
            }
            byTime.remove(earlier);
        }
        var entry = new Entry<>(atMs, sequence++, item);
        byItem.put(item, entry);
        byTime.add(entry);
        setTimer();
    }

    void clear() {
        byItem.clear();
        byTime.clear();
        cancelTimer();
    }

    private void setTimer() {
        if (!byTime.isEmpty() && byTime.first().atMs() < timerAtMs) {
            cancelTimer();
            timerAtMs = byTime.first().atMs();
            timer = loop.schedule(Math.max(0, timerAtMs - loop.nowMs()), this::onTimer);
        }
    }

    private void cancelTimer() {
        if (timer != null) {
            timer.cancel();
        }
        timerAtMs = Long.MAX_VALUE;
    }

    private void onTimer() {
        long dueMs = Math.max(timerAtMs, loop.nowMs());
        for (int looks = 0;
                looks < MAX_LOOKS_A_TURN && !byTime.isEmpty() && byTime.first().atMs() <= dueMs;
                looks++) {
            Entry<T> entry = byTime.first();
            byTime.remove(entry);
            byItem.remove(entry.item());
            look.accept(entry.item());
        }
        cancelTimer();
        setTimer();
    }
}
