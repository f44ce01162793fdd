package dev.millrace.cli.sdk;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cli.TestCluster;
import dev.millrace.client.GroupConsumer;
import dev.millrace.client.Millrace;
import dev.millrace.client.Producer;
import dev.millrace.client.Serializer;
import dev.millrace.client.TopicSpec;
import dev.millrace.client.TypedTopic;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class MetricsTest {
    private final MeterRegistry registry = new SimpleMeterRegistry();

    @Test
    void aClientCountsWhatItWritesReadsAndCommits() {
        var topic = new TypedTopic<>("sdk-metered", Serializer.strings(), Serializer.longs());
        List<Long> read = new ArrayList<>();
        try (Millrace millrace = Millrace.builder(TestCluster.shared().grpcBootstrap())
                .metrics(registry, "billing")
                .connect()) {
            millrace.admin()
                    .createTopic(TopicSpec.named(topic.name()).partitions(2))
                    .await();
            Producer producer = millrace.producer();
            for (long value = 0; value < 3; value++) {
                producer.send(topic, "key", value).join();
            }
            assertThat(producer.send("sdk-metered", null, new byte[2 << 20])).isCompletedExceptionally();

            GroupConsumer consumer = millrace.groupConsumer("sdk-metered", topic.name());
            while (read.size() < 3) {
                consumer.poll(Duration.ofSeconds(1)).forEach(record -> read.add(topic.valueOf(record)));
            }
            consumer.commit();
        }

        assertThat(read).containsExactly(0L, 1L, 2L);
        assertThat(count("produce.records")).isEqualTo(3);
        assertThat(count("produce.failures", "reason", "BATCH_TOO_LARGE")).isEqualTo(1);
        assertThat(count("consume.records")).isEqualTo(3);
        assertThat(count("consume.bytes")).isPositive().isEqualTo(count("produce.bytes"));
        assertThat(count("group.partitions", "change", "assigned")).isEqualTo(2);
        assertThat(count("group.partitions", "change", "revoked")).isEqualTo(2);
        assertThat(registry.get("millrace.client.produce.latency").timer().count())
                .isEqualTo(3);
        assertThat(registry.get("millrace.client.commit.latency").timer().count())
                .isPositive();
        assertThat(registry.getMeters())
                .flatMap(meter -> meter.getId().getTags())
                .map(Tag::getKey)
                .containsOnly("client", "change", "reason");
    }

    private double count(String name, String... tags) {
        return registry.get("millrace.client." + name)
                .tag("client", "billing")
                .tags(tags)
                .counter()
                .count();
    }
}
