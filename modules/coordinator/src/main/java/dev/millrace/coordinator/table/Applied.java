package dev.millrace.coordinator.table;

import com.google.protobuf.ByteString;
import dev.millrace.broker.InternalLogs.Replica;
import java.nio.ByteBuffer;
import java.util.UUID;

/** How much of which log the store reflects: all below {@code end}, where the last batch had this leader epoch. */
record Applied(UUID topicId, long end, int leaderEpoch) {
    static final Applied NOTHING = new Applied(new UUID(0, 0), 0, -1);

    static Applied decode(ByteString encoded) {
        ByteBuffer bytes = encoded.asReadOnlyByteBuffer();
        return new Applied(new UUID(bytes.getLong(), bytes.getLong()), bytes.getLong(), bytes.getInt());
    }

    ByteString encode() {
        return ByteString.copyFrom(ByteBuffer.allocate(3 * Long.BYTES + Integer.BYTES)
                .putLong(topicId.getMostSignificantBits())
                .putLong(topicId.getLeastSignificantBits())
                .putLong(end)
                .putInt(leaderEpoch)
                .flip());
    }

    /** Two logs of a partition that have the same leader epoch at an offset are the same up to there. */
    boolean isPrefixOf(UUID topic, Replica replica) {
        return end == 0
                || (topicId.equals(topic)
                        && end > replica.start()
                        && end <= replica.end()
                        && replica.leaderEpochAt(end - 1) == leaderEpoch);
    }
}
