package dev.millrace.metadata.controller;

import static dev.millrace.metadata.ClusterLimits.BROKER_PARTITIONS_MAX;
import static dev.millrace.metadata.ClusterLimits.REPLICATION_FACTOR_MAX;
import static dev.millrace.metadata.ClusterLimits.TOPIC_PARTITIONS_MAX;
import static dev.millrace.metadata.NewTopic.DEFAULT;
import static dev.millrace.metadata.controller.Story.assigned;
import static dev.millrace.metadata.controller.Story.topic;
import static dev.millrace.proto.ErrorCode.INVALID_ASSIGNMENT;
import static dev.millrace.proto.ErrorCode.INVALID_PARTITIONS;
import static dev.millrace.proto.ErrorCode.INVALID_REPLICATION_FACTOR;
import static dev.millrace.proto.ErrorCode.INVALID_REQUEST;
import static dev.millrace.proto.ErrorCode.INVALID_SETTING;
import static dev.millrace.proto.ErrorCode.INVALID_TOPIC_NAME;
import static dev.millrace.proto.ErrorCode.TOPIC_EXISTS;
import static dev.millrace.proto.ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.metadata.state.Records;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.metadata.ElectionReason;
import dev.millrace.proto.metadata.TopicOutcome;
import dev.millrace.proto.peer.TopicCall;
import dev.millrace.proto.peer.TopicToCreate;
import dev.millrace.raft.Quorum;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class TopicDecisionsTest {
    private final Story story = new Story(3);

    @Test
    void aBadRequestIsRefusedWithItsCauseAndChangesNothing() {
        story.create(topic("a.b", 1, 1));
        story.fence(3);
        assertRefused(topic("a.b", 1, 1), TOPIC_EXISTS, "already exists");
        assertRefused(topic("a_b", 1, 1), INVALID_TOPIC_NAME, "collides with topic 'a.b'");
        assertRefused(topic("a b", 1, 1), INVALID_TOPIC_NAME, "only ASCII letters");
        assertRefused(topic("t", 0, 1), INVALID_PARTITIONS, "not 0");
        assertRefused(topic("t", Integer.MAX_VALUE, 1), INVALID_PARTITIONS, "from 1 to 100000");
        assertRefused(topic("t", 1, 0), INVALID_REPLICATION_FACTOR, "not 0");
        assertRefused(topic("t", 1, 4), INVALID_REPLICATION_FACTOR, "the 3 registered");
        assertRefused(topic("t", 1, 2).putSettings("min.insync.replicas", "3"), INVALID_SETTING, "can never meet");
        assertRefused(topic("t", 1, 2).putSettings("durabilty", "synced"), INVALID_SETTING, "mean durability?");
        assertRefused(assigned("t", List.of(List.of(1))).setPartitions(1), INVALID_REQUEST, "not both");
        assertRefused(assigned("t", List.of(List.of())), INVALID_ASSIGNMENT, "from 1 to 16 brokers");
        assertRefused(assigned("t", List.of(List.of(1, 1))), INVALID_ASSIGNMENT, "twice");
        assertRefused(assigned("t", List.of(List.of(1, 9))), INVALID_ASSIGNMENT, "broker 9");
        assertRefused(assigned("t", List.of(List.of(3))), INVALID_ASSIGNMENT, "no active broker");
        assertRefused(assigned("t", List.of(List.of(1, 2), List.of(1))), INVALID_ASSIGNMENT, "partition 1 has 1");
    }

    @Test
    void theDefaultReplicationFactorCountsBrokersThatAreDown() {
        story.fence(2, 3);
        story.create(topic("t", DEFAULT, DEFAULT));
        assertThat(story.show(new PartitionId(story.state.image().topic("t").id(), 0)))
                .isEqualTo("leader 1, isr [1], eligible [2, 3]");
        assertThat(new Story(2).create(topic("t", 1, DEFAULT)).value().getReplicationFactor())
                .isEqualTo(2);
        assertThat(new Story(5).create(topic("t", 1, DEFAULT)).value().getReplicationFactor())
                .isEqualTo(3);
    }

    @Test
    void anAssignmentIsKeptAsGivenAndLedByItsFirstActiveBroker() {
        story.fence(3);
        PartitionId id = story.partitionOn(List.of(3, 2, 1), Map.of());
        assertThat(story.partition(id).replicas()).containsExactly(3, 2, 1);
        assertThat(story.show(id)).isEqualTo("leader 2, isr [2, 1]");
    }

    @Test
    void aTopicOnlyGrows() {
        story.create(topic("t", 2, 2));
        assertThat(story.grow("t", 2).failure().code()).isEqualTo(INVALID_PARTITIONS);
        assertThat(story.grow("u", 3).failure().code()).isEqualTo(UNKNOWN_TOPIC_OR_PARTITION);
        story.grow("t", 3);
        assertThat(story.state.image().topic("t").partitions())
                .allSatisfy(p -> assertThat(p.replicas()).hasSize(2))
                .extracting(PartitionState::leader)
                .containsExactlyInAnyOrder(1, 2, 3);
    }

    @Test
    void aDeletedTopicLeavesNothingBehindAndItsNameGetsANewId() {
        TopicOutcome first = story.create(topic("a.b", 5, 3)).value();
        story.fence(1);
        story.call(story.newCall().setDeleteId(first.getTopicId()));
        assertThat(story.state.index()).isEqualTo(ClusterState.EMPTY.index());
        assertThat(story.create(topic("a.b", 1, 1)).value().getTopicId()).isNotEqualTo(first.getTopicId());
    }

    @Test
    void aRepeatedCallHasItsFirstOutcomeWhateverHasHappenedSince() {
        TopicCall.Builder create = story.newCall().setCreate(topic("t", 1, 1));
        TopicCall.Builder delete = story.newCall().setDeleteName("t");
        TopicOutcome first = story.call(create).value();
        story.call(delete);
        story.create(topic("t", 2, 1));

        assertThat(story.call(create).value()).isEqualTo(first);
        assertThat(story.call(delete).value()).isEqualTo(first);
        assertThat(story.state.image().topic("t").partitions()).hasSize(2);
    }

    @Test
    void aBrokerTakesNoMorePartitionsThanOneEntryCanMove() {
        Story small = new Story(1);
        small.create(topic("a", TOPIC_PARTITIONS_MAX, 1));
        small.create(topic("b", BROKER_PARTITIONS_MAX - TOPIC_PARTITIONS_MAX, 1));
        assertThat(small.create(topic("c", 1, 1)).failure().message()).contains("Broker 1 would hold 200001");
    }

    @Test
    @Tag("A19")
    void theLargestDecisionsFitInAnEntry() {
        int big = Integer.MAX_VALUE;
        List<Integer> all = Collections.nCopies(REPLICATION_FACTOR_MAX, big);
        var partition = new PartitionState(all, all.subList(2, all.size()), List.of(big), List.of(big), big, big, big);
        var id = new PartitionId(story.newId(), TOPIC_PARTITIONS_MAX);
        long changeBytes = Records.pack(
                        List.of(Records.partitionChanged(id, partition, ElectionReason.ELECTION_REASON_IN_SYNC, null)))
                .size();
        long additionBytes =
                Records.partitionsAdded(id.topicId(), List.of(partition)).getSerializedSize();

        assertThat(List.of(changeBytes * BROKER_PARTITIONS_MAX, additionBytes * TOPIC_PARTITIONS_MAX))
                .allMatch(bytes -> bytes < Quorum.ENTRY_BYTES_MAX - (1 << 20));
    }

    private void assertRefused(TopicToCreate.Builder topic, ErrorCode code, String cause) {
        ClusterState before = story.state;
        Failure failure = story.create(topic).failure();
        assertThat(failure.code()).isEqualTo(code);
        assertThat(failure.message()).contains(cause);
        assertThat(story.state).isSameAs(before);
    }
}
