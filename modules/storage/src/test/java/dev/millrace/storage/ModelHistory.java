package dev.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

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

    /**
     * The moments, at least one, at which a recovered log was as it is now, and its model at each.
     *
     * @param mayMixMoments whether it may have the batches of one moment, and the start or removal bound of a later one
     */
    NavigableMap<Integer, ModelLog> momentsLike(
            ModelPartition partition, List<ByteString> contents, boolean mayMixMoments) {
        Log log = partition.log();
        NavigableMap<Integer, ModelLog> matching = new TreeMap<>();
        Set<String> objections = new LinkedHashSet<>();
        long laterStart = 0;
        long laterBound = 0;
        for (int moment = now(); moment >= 0; moment--) {
            ModelLog model = at(moment, partition.index);
            laterStart = Math.max(laterStart, model.start());
            laterBound = Math.max(laterBound, model.removalBound());
            if (mayMixMoments && log.start() <= Math.min(laterStart, model.end())) {
                model = model.startingAt(log.start()).boundedAt(laterBound);
            }
            var objection = new ModelComparison(model, partition.mayBeCompacted()).objectionToAll(log, contents);
            objection.ifPresent(objections::add);
            if (objection.isEmpty()) {
                matching.put(moment, model);
            }
        }
        assertThat(matching)
                .as("when %s was as it is, from %d to %d: %s", partition.id, log.start(), log.end(), objections)
                .isNotEmpty();
        return matching;
    }

    void advance(int index, ModelLog log) {
        var logs = new ArrayList<>(moments.get(now()));
        logs.set(index, log);
        moments.add(logs);
    }
}
