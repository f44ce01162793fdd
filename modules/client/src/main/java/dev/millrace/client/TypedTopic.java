package dev.millrace.client;

import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A topic's name with the types of its keys and values. Producers and consumers have no types of their own, so one of
 * them serves any number of topics.
 *
 * <pre>{@code
 * var orders = new TypedTopic<>("orders", Serializer.strings(), Serializer.protobuf(Order.parser()));
 * producer.send(orders, "customer-7", order);
 * for (StoredRecord record : consumer.poll(timeout)) {
 *     ship(orders.valueOf(record));
 * }
 * }</pre>
 *
 * @param name of a topic, which need not exist yet
 * @param keys the serializer of its keys
 * @param values the serializer of its values
 */
public record TypedTopic<K, V>(String name, Serializer<K> keys, Serializer<V> values) {
    /** None may be null. */
    public TypedTopic {
        Objects.requireNonNull(name, "name");
        Objects.requireNonNull(keys, "keys");
        Objects.requireNonNull(values, "values");
    }

    /**
     * A record to send, perhaps after adding headers to it.
     *
     * @throws IllegalArgumentException if a serializer fails
     */
    public NewRecord record(@Nullable K key, @Nullable V value) {
        return NewRecord.of(name, encode("key", key, keys), encode("value", value, values));
    }

    /** Short for {@link StoredRecord#key(Serializer) record.key(keys())}. The record may be of any topic. */
    public @Nullable K keyOf(StoredRecord record) {
        return record.key(keys);
    }

    /** Short for {@link StoredRecord#value(Serializer) record.value(values())}. The record may be of any topic. */
    public @Nullable V valueOf(StoredRecord record) {
        return record.value(values);
    }

    private <T> byte @Nullable [] encode(String part, @Nullable T content, Serializer<T> serializer) {
        try {
            // A null would silently become a tombstone.
            return content == null ? null : Objects.requireNonNull(serializer.toBytes(content), "it gave null");
        } catch (IOException | RuntimeException e) {
            throw new IllegalArgumentException("cannot serialize a " + part + " for topic '" + name + "': " + e, e);
        }
    }
}
