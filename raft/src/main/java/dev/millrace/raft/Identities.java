package dev.millrace.raft;

import dev.millrace.proto.raft.Identity;
import java.util.UUID;

/** Converts between storage UUIDs and the identities that carry them. */
final class Identities {
    private Identities() {}

    static Identity of(int nodeId, UUID storageId) {
        return Identity.newBuilder()
                .setNodeId(nodeId)
                .setStorageHigh(storageId.getMostSignificantBits())
                .setStorageLow(storageId.getLeastSignificantBits())
                .build();
    }

    static UUID storageId(Identity identity) {
        return new UUID(identity.getStorageHigh(), identity.getStorageLow());
    }
}
