package dev.millrace.coordinator.shard;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.function.Consumer;

/** Calls that wait, in order, while their key is held. */
final class Holds<K> {
    private static final class Line {
        final Queue<Runnable> calls = new ArrayDeque<>();
        int holders;
    }

    /** A line stays until it has drained, so that no new call overtakes one that waited. */
    private final Map<K, Line> lines = new HashMap<>();

    void run(K key, Runnable call) {
        Line line = lines.get(key);
        if (line == null) {
            call.run();
        } else {
            line.calls.add(call);
        }
    }

    void hold(K key) {
        lines.computeIfAbsent(key, k -> new Line()).holders++;
    }

    void release(K key) {
        Line line = Objects.requireNonNull(lines.get(key));
        line.holders--;
        while (line.holders == 0 && !line.calls.isEmpty()) {
            line.calls.remove().run();
        }
        if (line.holders == 0) {
            lines.remove(key, line);
        }
    }

    /** Holds the key, and releases it once the callback that this returns has run. */
    <T> Consumer<T> holdUntil(K key, Consumer<T> callback) {
        hold(key);
        return outcome -> {
            callback.accept(outcome);
            release(key);
        };
    }

    boolean isHeld(K key) {
        return lines.containsKey(key);
    }

    int waiting(K key) {
        Line line = lines.get(key);
        return line == null ? 0 : line.calls.size();
    }
}
