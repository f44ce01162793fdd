package dev.millrace.broker;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Registration;
import dev.millrace.proto.DiskHealth;
import java.util.HashMap;
import java.util.Map;

/**
 * Since when the metadata has shown each broker as fenced, or its disk as unfit. Every broker keeps this, whatever it
 * leads, so that an election does not begin the count again.
 */
final class Absences {
    private final Map<Integer, Long> sinceMs = new HashMap<>();

    void update(MetadataImage image, long nowMs) {
        for (Registration broker : image.brokers().values()) {
            if (broker.isLive() && broker.disk() == DiskHealth.HEALTHY) {
                sinceMs.remove(broker.nodeId());
            } else {
                sinceMs.putIfAbsent(broker.nodeId(), nowMs);
            }
        }
    }

    /** For a broker that a leader finds away now. */
    long sinceMs(int nodeId, long nowMs) {
        return sinceMs.getOrDefault(nodeId, nowMs);
    }
}
