package dev.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;

/** What all the logs of a store were at each moment since it was opened, and which moment is known to be durable. */
final class ModelHistory {
    private final List<List<ModelLog>> moments = new ArrayList<>();
    private int synced;

    void beginWith(List<ModelLog> logs) {
        moments.clear();
        moments.add(logs);
        synced = 0;
    }

    int now() {
        return moments.size() - 1;
    }

    int synced() {
        return synced;
    }

    void markSynced(int moment) {
        assertThat(moment).as("sync tasks run in order").isGreaterThanOrEqualTo(synced);
        synced = moment;
    }

    ModelLog at(int moment, int index) {
        return moments.get(moment).get(index);
    }

    void advance(int index, ModelLog log) {
        var logs = new ArrayList<>(moments.get(now()));
        logs.set(index, log);
        moments.add(logs);
    }
}
