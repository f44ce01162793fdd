package dev.millrace.metadata;

import dev.millrace.proto.DiskHealth;
import java.util.UUID;

/**
 * One run of a broker.
 *
 * @param brokerEpoch higher for each later run
 * @param storageId the data folder that its replicas are bound to
 * @param disk as this run last reported it
 */
public record Registration(
        int nodeId, long brokerEpoch, UUID storageId, Endpoints endpoints, Standing standing, DiskHealth disk) {
    /** Only an active broker may be elected or join an ISR. */
    public enum Standing {
        FENCED,
        ACTIVE,
        STOPPING
    }

    /** With a healthy disk, as every run starts. */
    public Registration(int nodeId, long brokerEpoch, UUID storageId, Endpoints endpoints, Standing standing) {
        this(nodeId, brokerEpoch, storageId, endpoints, standing, DiskHealth.HEALTHY);
    }

    public Registration with(Standing next) {
        return new Registration(nodeId, brokerEpoch, storageId, endpoints, next, disk);
    }

    public Registration with(DiskHealth next) {
        return new Registration(nodeId, brokerEpoch, storageId, endpoints, standing, next);
    }

    /**
     * Writes must not wait for an unhealthy disk. Below the minimum ISR there are none, though, and a full follower
     * lets the leader learn how far its log is committed.
     */
    public boolean mayJoinIsr(boolean isBelowMinimum) {
        return standing == Standing.ACTIVE
                && (disk == DiskHealth.HEALTHY || (disk == DiskHealth.FULL && isBelowMinimum));
    }

    /** Whether clients are told of it. */
    public boolean isLive() {
        return standing != Standing.FENCED;
    }
}
