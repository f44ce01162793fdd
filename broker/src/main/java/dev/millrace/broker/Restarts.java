package dev.millrace.broker;

import dev.millrace.proto.PartitionId;
import java.util.HashMap;
import java.util.Map;

/** Which logs this run has begun anew since their partition's last unclean election. */
final class Restarts {
    private final Map<PartitionId, Integer> uncleanEpochs = new HashMap<>();

    /** {@code uncleanEpoch} is -1 if the partition has had no such election. */
    void note(PartitionId id, int uncleanEpoch) {
        if (uncleanEpoch >= 0) {
            uncleanEpochs.put(id, uncleanEpoch);
        }
    }

    boolean hasOneSince(PartitionId id, int uncleanEpoch) {
        return uncleanEpochs.getOrDefault(id, -1) >= uncleanEpoch;
    }

    void forget(PartitionId id) {
        uncleanEpochs.remove(id);
    }
}
