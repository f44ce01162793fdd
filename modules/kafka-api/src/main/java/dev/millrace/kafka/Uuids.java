package dev.millrace.kafka;

import java.util.UUID;
import org.apache.kafka.common.Uuid;

/** Between the codec's ids and the JDK's. */
final class Uuids {
    private Uuids() {}

    static UUID fromWire(Uuid id) {
        return new UUID(id.getMostSignificantBits(), id.getLeastSignificantBits());
    }

    static Uuid toWire(UUID id) {
        return new Uuid(id.getMostSignificantBits(), id.getLeastSignificantBits());
    }

    static boolean isGiven(Uuid id) {
        return !id.equals(Uuid.ZERO_UUID);
    }
}
