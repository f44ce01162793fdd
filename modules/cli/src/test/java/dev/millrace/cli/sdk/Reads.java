package dev.millrace.cli.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.Consumer;
import dev.millrace.client.Millrace;
import dev.millrace.client.PartitionReader;
import dev.millrace.client.StoredRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Polls with a deadline that only a broken run reaches. */
final class Reads {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private Reads() {}

    static List<StoredRecord> atLeast(int count, PartitionReader consumer) {
        List<StoredRecord> records = new ArrayList<>();
        while (records.size() < count) {
            List<StoredRecord> polled = consumer.poll(PATIENCE);
            assertThat(polled)
                    .as("records after the first %d of %d", records.size(), count)
                    .isNotEmpty();
            records.addAll(polled);
        }
        return records;
    }

    static List<StoredRecord> wholeTopic(Millrace millrace, String topic) {
        try (Consumer consumer = millrace.consumer()) {
            consumer.assign(consumer.partitionsOf(topic));
            return atLeast(
                    consumer.endOffsets(consumer.assignment()).values().stream()
                            .mapToInt(Long::intValue)
                            .sum(),
                    consumer);
        }
    }

    static byte[] bytes(Object value) {
        return value.toString().getBytes(UTF_8);
    }

    static String text(StoredRecord record) {
        return new String(record.value(), UTF_8);
    }
}
