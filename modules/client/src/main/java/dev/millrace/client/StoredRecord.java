package dev.millrace.client;

import dev.millrace.records.Header;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A committed record. Its arrays are the caller's to keep; {@code equals} does not look inside them.
 *
 * @param partition where it is stored
 * @param offset its place there. Offsets rise, but not always by one
 * @param timestampMs in milliseconds since 1970; -1 if its producer gave none
 * @param key null if it has none, which differs from empty
 * @param value likewise
 * @param headers in the order written; names may repeat
 * @param leaderEpoch of the leader that wrote it; {@link CommittedOffset#after} keeps it
 */
@SuppressWarnings("ArrayRecordComponent") // A copy for each record is too dear. Records are not for comparing.
public record StoredRecord(
        TopicPartition partition,
        long offset,
        long timestampMs,
        byte @Nullable [] key,
        byte @Nullable [] value,
        List<Header> headers,
        int leaderEpoch) {
    /**
     * The key, decoded anew by each call; null if there is none.
     *
     * @throws UndecodableRecordException if the serializer refuses it
     */
    public <K> @Nullable K key(Serializer<K> serializer) {
        return decode("key", key, serializer);
    }

    /**
     * The value, decoded anew by each call; null if there is none.
     *
     * @throws UndecodableRecordException if the serializer refuses it
     */
    public <V> @Nullable V value(Serializer<V> serializer) {
        return decode("value", value, serializer);
    }

    private <T> @Nullable T decode(String part, byte @Nullable [] bytes, Serializer<T> serializer) {
        try {
            return bytes == null ? null : serializer.fromBytes(bytes);
        } catch (IOException | RuntimeException e) {
            throw new UndecodableRecordException(part, this, e);
        }
    }
}
