package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.proto.Address;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BuildersTest {
    @ParameterizedTest
    @ValueSource(strings = {"", "localhost", ":19021", "a:1,", "a:0", "a:99999", "http://a:1", "a b:1"})
    void aBadAddressIsRefusedBeforeAnythingIsTried(String addresses) {
        assertThatIllegalArgumentException().isThrownBy(() -> Millrace.builder(addresses));
    }

    @Test
    void aBadSettingIsRefusedByName() {
        var producer = new Producer.Builder(null);
        assertThatThrownBy(() -> producer.batchBytes(0)).hasMessage("batchBytes must be from 1 to 32505856, not 0");
        assertThatThrownBy(() -> producer.maxBlock(Duration.ofSeconds(-1))).hasMessageContaining("maxBlock");
        assertThatThrownBy(() -> producer.deliveryTimeout(Duration.ofMillis(5)).build())
                .hasMessageContaining("linger");
        assertThatThrownBy(() -> new Consumer.Builder(null).maxPollRecords(0)).hasMessageContaining("maxPollRecords");
        var member = new GroupConsumerBuilder(null, "billing");
        assertThatThrownBy(member::build).hasMessageContaining("needs a topic or a pattern");
        assertThatThrownBy(() -> member.sessionTimeout(Duration.ofMillis(5))).hasMessageContaining("sessionTimeout");
        assertThatThrownBy(() -> new GroupConsumerBuilder(null, "")).hasMessageContaining("group's name");
        assertThatThrownBy(() -> NewRecord.of("t", null, null).withPartition(-2))
                .hasMessageContaining("partition");
        assertThatThrownBy(() -> TopicSpec.named("t").partitions(0)).hasMessageContaining("partition count");
    }

    @Test
    void aClusterThatCannotBeReachedIsNamed() throws IOException {
        try (var notListening = new Socket()) {
            notListening.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            var address = new Address(notListening.getLocalAddress().getHostAddress(), notListening.getLocalPort());

            assertThatThrownBy(Millrace.builder(address.toString()).connectTimeout(Duration.ofMillis(100))::connect)
                    .isInstanceOf(MillraceException.TimedOut.class)
                    .hasMessageContaining("no answer from " + address);
        }
    }
}
