package dev.millrace.metadata;

import java.util.UUID;

/**
 * One run of a broker.
 *
 * @param brokerEpoch higher for each later run
 * @param storageId the data folder that its replicas are bound to
 */
public record Registration(int nodeId, long brokerEpoch, UUID storageId, Endpoints endpoints, Standing standing) {
    /** Only an active broker may be elected or join an ISR. */
    public enum Standing {
        FENCED,
        ACTIVE,
        STOPPING
    }

    /** Whether clients are told of it. */
    public boolean isLive() {
        return standing != Standing.FENCED;
    }
}
