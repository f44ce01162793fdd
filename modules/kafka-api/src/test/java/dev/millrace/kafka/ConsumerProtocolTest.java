package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.classic.ConsumerProtocol;
import dev.millrace.coordinator.classic.ConsumerProtocol.Subscription;
import dev.millrace.coordinator.classic.ConsumerProtocol.TopicPartitions;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import java.util.List;
import org.apache.kafka.common.message.ConsumerProtocolAssignment;
import org.apache.kafka.common.message.ConsumerProtocolSubscription;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.MessageUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The coordinator's own codec for consumers' member data, against Kafka's. */
class ConsumerProtocolTest extends PortFixture {
    private final ConsumerProtocolSubscription subscription = new ConsumerProtocolSubscription()
            .setTopics(List.of("orders", "refunds"))
            .setUserData(ByteString.copyFromUtf8("own").asReadOnlyByteBuffer())
            .setGenerationId(7)
            .setRackId("east");

    ConsumerProtocolTest() {
        subscription
                .ownedPartitions()
                .add(new ConsumerProtocolSubscription.TopicPartition()
                        .setTopic("orders")
                        .setPartitions(List.of(2)));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3})
    void readsASubscription(int version) {
        assertThat(ConsumerProtocol.readSubscription(bytes(subscription, version)))
                .contains(new Subscription(
                        version,
                        List.of("orders", "refunds"),
                        ByteString.copyFromUtf8("own"),
                        version >= 1 ? List.of(new TopicPartitions("orders", List.of(2))) : List.of(),
                        version >= 2 ? 7 : -1,
                        version >= 3 ? "east" : null));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3})
    void writesAndReadsAnAssignment(int version) {
        Topic orders = topic("orders", 3, 1);
        var partitions = List.of(new PartitionId(orders.id(), 2), new PartitionId(orders.id(), 0));
        var expected = new ConsumerProtocolAssignment();
        expected.assignedPartitions()
                .add(new ConsumerProtocolAssignment.TopicPartition()
                        .setTopic("orders")
                        .setPartitions(List.of(0, 2)));

        ByteString written = ConsumerProtocol.writeAssignment(version, partitions, MetadataImage.EMPTY.with(orders));
        assertThat(written).isEqualTo(bytes(expected, version));
        assertThat(ConsumerProtocol.readAssignment(written).orElseThrow().partitions())
                .containsExactly(new TopicPartitions("orders", List.of(0, 2)));
    }

    @Test
    void aLaterVersionIsReadAsFarAsItIsKnown() {
        ByteString later = ByteString.fromHex("0009")
                .concat(bytes(subscription, 3).substring(Short.BYTES))
                .concat(ByteString.copyFromUtf8("new field"));

        assertThat(ConsumerProtocol.readSubscription(later).map(Subscription::rack))
                .contains("east");
    }

    @Test
    void whatIsCutShortOrClaimsTooMuchIsNoSubscription() {
        ByteString whole = bytes(subscription, 3);
        for (int size = 0; size < whole.size(); size++) {
            assertThat(ConsumerProtocol.readSubscription(whole.substring(0, size)))
                    .isEmpty();
        }
        assertThat(ConsumerProtocol.readSubscription(ByteString.fromHex("00007fffffff")))
                .isEmpty();
    }

    private static ByteString bytes(Message message, int version) {
        return ByteString.copyFrom(MessageUtil.toVersionPrefixedByteBuffer((short) version, message));
    }
}
