package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.proto.v1.Topic;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class SerializerTest {
    private static final TopicPartition PARTITION = new TopicPartition("orders", 3);

    @Test
    void theBuiltInOnesWriteTheUsualBytes() throws IOException {
        assertForm(Serializer.strings(), "é\uFFFD😀", "c3a9efbfbdf09f9880");
        assertForm(Serializer.strings(), "", "");
        assertForm(Serializer.longs(), -2L, "fffffffffffffffe");
        assertForm(Serializer.longs().map(Long::intValue, Integer::longValue), 258, "0000000000000102");
    }

    @Test
    void bytesAreNotCopied() {
        byte[] value = {1, 2};
        var raw = new TypedTopic<>("orders", Serializer.bytes(), Serializer.bytes());

        assertThat(raw.valueOf(stored(raw.record(null, value)))).isSameAs(value);
    }

    @Test
    void aTypedRecordComesBackAsItWent() {
        var topics = new TypedTopic<>(
                "orders",
                Serializer.strings().map(UUID::fromString, UUID::toString),
                Serializer.protobuf(Topic.parser()));
        UUID key = new UUID(1, 2);
        Topic value = Topic.newBuilder().setName("t").build();

        StoredRecord record = stored(topics.record(key, value));

        assertThat(topics.keyOf(record)).isEqualTo(key);
        assertThat(topics.valueOf(record)).isEqualTo(value);
    }

    @Test
    void whatIsMissingStaysMissing() {
        var counts = new TypedTopic<>("orders", Serializer.strings(), Serializer.longs());

        StoredRecord record = stored(counts.record(null, null));

        assertThat(record.value()).isNull();
        assertThat(counts.keyOf(record)).isNull();
        assertThat(counts.valueOf(record)).isNull();
    }

    @Test
    void aRecordThatCannotBeDecodedNamesItsPlace() {
        StoredRecord record = stored(NewRecord.of("orders", new byte[] {(byte) 0xff}, new byte[] {1, 2, 3}));

        assertThatThrownBy(() -> record.value(Serializer.longs()))
                .hasMessage("cannot deserialize the value at offset 42 of orders-3: a long has 8 bytes, not 3")
                .isInstanceOfSatisfying(UndecodableRecordException.class, e -> {
                    assertThat(e.partition()).isEqualTo(PARTITION);
                    assertThat(e.offset()).isEqualTo(42);
                });
        assertThatThrownBy(() -> record.key(Serializer.strings())).hasMessageContainingAll("the key", "not UTF-8");
        assertThatThrownBy(() -> record.value(Serializer.strings().map(UUID::fromString, UUID::toString)))
                .isInstanceOf(UndecodableRecordException.class)
                .hasCauseInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void aSerializerThatGivesNullMakesNoTombstone() {
        var topic = new TypedTopic<>("orders", Serializer.strings(), Serializer.<String>of(text -> null, bytes -> ""));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> topic.record("k", "v"))
                .withMessageContaining("a value for topic 'orders'");
    }

    private static <T> void assertForm(Serializer<T> serializer, T value, String hex) throws IOException {
        assertThat(HexFormat.of().formatHex(serializer.toBytes(value))).isEqualTo(hex);
        assertThat(serializer.fromBytes(HexFormat.of().parseHex(hex))).isEqualTo(value);
    }

    private static StoredRecord stored(NewRecord record) {
        return new StoredRecord(PARTITION, 42, 0, record.key(), record.value(), List.of(), 0);
    }
}
