package dev.millrace.kafka;

import dev.millrace.metadata.settings.Settings;
import dev.millrace.proto.Address;
import java.util.Map;

/**
 * What the Kafka port takes from its node's settings.
 *
 * @param listeners bind addresses by listener name; an empty host means every interface
 * @param maxRequestBytes the largest request; a larger one closes its connection
 */
public record KafkaSettings(Map<String, Address> listeners, int maxRequestBytes) {
    public static KafkaSettings defaults(Map<String, Address> listeners) {
        return new KafkaSettings(listeners, Settings.REQUEST_BYTES_MAX.byDefault());
    }
}
