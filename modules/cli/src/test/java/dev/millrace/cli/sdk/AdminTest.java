package dev.millrace.cli.sdk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.cli.TestCluster;
import dev.millrace.client.Admin;
import dev.millrace.client.Answer;
import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.client.SettingChange;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.TopicSpec;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.Broker;
import dev.millrace.proto.v1.DescribeTopicResponse;
import dev.millrace.proto.v1.GroupSummary;
import dev.millrace.proto.v1.QuorumMember;
import dev.millrace.proto.v1.SettingSource;
import dev.millrace.proto.v1.SettingType;
import dev.millrace.proto.v1.Topic;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class AdminTest {
    private final Millrace millrace = Millrace.connect(TestCluster.shared().grpcBootstrap());
    private final Admin admin = millrace.admin();

    @AfterEach
    void close() {
        millrace.close();
    }

    private static void assertRefused(ThrowingCallable call, ErrorCode code) {
        assertThatThrownBy(call).isInstanceOfSatisfying(MillraceException.class, e -> {
            assertThat(e.code()).isEqualTo(code);
            assertThat(e.isOutcomeUnknown()).isFalse();
        });
    }

    @Test
    void aTopicsSettingsAreReplacedAndDescribedInFull() {
        admin.createTopic(TopicSpec.named("sdk-settings").setting("segment.ms", "9"))
                .await();
        admin.alterTopic(
                        "sdk-settings",
                        SettingChange.NONE.set("retention.ms", "-1").unsetOthers())
                .await();

        assertThat(admin.describeTopic("sdk-settings").await().getSettingsList())
                .filteredOn(setting -> setting.getSource() == SettingSource.SETTING_SOURCE_TOPIC)
                .singleElement()
                .satisfies(setting -> {
                    assertThat(setting.getType()).isEqualTo(SettingType.SETTING_TYPE_LONG);
                    assertThat(setting.getReadOnly()).isFalse();
                    assertThat(setting.getLayersList())
                            .map(layer -> layer.getName() + "=" + layer.getValue())
                            .containsExactly("retention.ms=-1", "log.retention.ms=604800000");
                });
    }

    @Test
    void aTopicIsCreatedDescribedGrownAndDeleted() {
        Topic created = admin.createTopic(TopicSpec.named("sdk-admin")
                        .assignments(List.of(List.of(3, 1)))
                        .setting("min.insync.replicas", "1"))
                .await();
        admin.growTopic("sdk-admin", 4).await();

        DescribeTopicResponse described = admin.describeTopic("sdk-admin").await();
        assertThat(described.getTopic().getId()).isEqualTo(created.getId());
        assertThat(described.getTopic().getPartitionsList()).hasSize(4);
        assertThat(described.getTopic().getPartitions(0).getReplicasList()).containsExactly(3, 1);
        assertThat(described.getSettingsList())
                .map(setting -> setting.getName() + "=" + setting.getValue())
                .contains("min.insync.replicas=1");
        assertThat(admin.listTopics().await()).map(Topic::getName).contains("sdk-admin");

        admin.deleteTopic("sdk-admin").await();
        assertThat(admin.listTopics().await()).map(Topic::getName).doesNotContain("sdk-admin");
    }

    @Test
    void mistakesAreRefusedWithTheirCodes() {
        admin.createTopic(TopicSpec.named("sdk-taken").partitions(2)).await();

        assertRefused(() -> admin.createTopic(TopicSpec.named("sdk-taken")).await(), ErrorCode.TOPIC_EXISTS);
        assertRefused(() -> admin.createTopic(TopicSpec.named("no spaces")).await(), ErrorCode.INVALID_TOPIC_NAME);
        assertRefused(
                () -> admin.createTopic(TopicSpec.named("sdk-bad").replicationFactor(4))
                        .await(),
                ErrorCode.INVALID_REPLICATION_FACTOR);
        assertRefused(
                () -> admin.createTopic(TopicSpec.named("sdk-bad").setting("colour", "red"))
                        .await(),
                ErrorCode.INVALID_SETTING);
        assertRefused(() -> admin.growTopic("sdk-taken", 1).await(), ErrorCode.INVALID_PARTITIONS);
        assertRefused(() -> admin.deleteTopic("sdk-bad").await(), ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
        assertRefused(() -> admin.describeTopic("sdk-bad").await(), ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
        assertRefused(
                () -> admin.endOffsets(List.of(new TopicPartition("sdk-taken", 2)))
                        .await(),
                ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
    }

    @Test
    void aGroupsOffsetsAreSetReadAndDeleted() {
        var first = new TopicPartition("sdk-offsets", 0);
        var second = new TopicPartition("sdk-offsets", 1);

        Map<TopicPartition, Long> offsets = admin.createTopic(
                        TopicSpec.named("sdk-offsets").partitions(2))
                .thenCompose(topic -> admin.setGroupOffsets("sdk-set", Map.of(first, 0L, second, 7L)))
                .thenCompose(set -> admin.deleteGroupOffsets("sdk-set", List.of(first)))
                .thenCompose(deleted -> admin.groupOffsets("sdk-set"))
                .join();

        assertThat(offsets).isEqualTo(Map.of(second, 7L));
        assertThat(admin.listGroups().await()).map(GroupSummary::getGroup).contains("sdk-set");
        admin.deleteGroup("sdk-set").await();
        assertThatThrownBy(admin.describeGroup("sdk-set")::await).isInstanceOf(MillraceException.UnknownGroup.class);
    }

    @Test
    void offsetsThatAreSetInPartDoNotPassForUnchanged() {
        admin.createTopic(TopicSpec.named("sdk-partly")).await();
        var real = new TopicPartition("sdk-partly", 0);
        var unreal = new TopicPartition("sdk-partly", 9);

        assertThatThrownBy(admin.setGroupOffsets("sdk-partly", Map.of(real, 0L, unreal, 0L))::await)
                .hasMessageContainingAll("sdk-partly-9", "1 of 2")
                .isInstanceOfSatisfying(
                        MillraceException.UnknownTopic.class,
                        e -> assertThat(e.isOutcomeUnknown()).isTrue());
        assertThat(admin.groupOffsets("sdk-partly").await()).containsOnlyKeys(real);
    }

    @Test
    void closingWaitsForAChangeThatNobodyAwaits() {
        Answer<Topic> created = admin.createTopic(TopicSpec.named("sdk-unawaited"));
        millrace.close();

        assertThat(created.await().getName()).isEqualTo("sdk-unawaited");
        assertThatThrownBy(admin::listTopics).hasMessage("the client is closed");
    }

    @Test
    void theClusterAndItsQuorumAreDescribed() {
        assertThat(admin.describeCluster().await().getBrokersList())
                .map(Broker::getNodeId)
                .containsExactly(1, 2, 3);
        assertThat(admin.describeQuorum().await().getVotersList())
                .map(QuorumMember::getNodeId)
                .containsExactlyInAnyOrder(1, 2, 3);
    }
}
