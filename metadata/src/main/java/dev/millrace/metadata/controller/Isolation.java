package dev.millrace.metadata.controller;

import dev.millrace.metadata.MetadataView;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has a controller that hears from no broker hand the quorum to another voter. It reaches the voters, so Raft sees
 * nothing wrong, yet it may be the one that is cut off. If the brokers are really gone, it waits longer each time.
 */
final class Isolation {
    private static final Logger log = LoggerFactory.getLogger(Controller.class);
    private static final long PATIENCE_MS_MAX = 60_000;

    private final Controller.Parts parts;
    private final MetadataView metadata;
    private long patienceMs;
    private boolean heard;

    Isolation(Controller.Parts parts, MetadataView metadata) {
        this.parts = parts;
        this.metadata = metadata;
        this.patienceMs = parts.settings().leaseMs();
    }

    void watch(Tenure tenure) {
        heard = false;
        tenure.schedule(patienceMs, () -> {
            if (heard) {
                patienceMs = parts.settings().leaseMs();
            } else if (!metadata.image().brokers().isEmpty()
                    && parts.quorum().status().voters().size() > 1) {
                log.warn(
                        "No broker has been heard for {} ms: handing over, in case another voter hears them",
                        patienceMs);
                patienceMs = Math.min(2 * patienceMs, PATIENCE_MS_MAX);
                parts.quorum().transferLeadership(() -> {});
            }
            watch(tenure);
        });
    }

    void heardBroker() {
        heard = true;
    }
}
