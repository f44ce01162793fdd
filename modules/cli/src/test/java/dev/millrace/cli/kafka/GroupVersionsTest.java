package dev.millrace.cli.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupRequestData.MemberIdentity;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetDeleteRequestData.OffsetDeleteRequestPartition;
import org.apache.kafka.common.message.OffsetDeleteRequestData.OffsetDeleteRequestTopic;
import org.apache.kafka.common.message.OffsetDeleteResponseData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopic;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData.SyncGroupRequestAssignment;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.RequestHeader;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every version of the group APIs, on real nodes. */
class GroupVersionsTest {
    private static TestTopic topic;

    private final String group = TestTopic.newName();
    private Wire wire;

    @BeforeAll
    static void createATopic() throws IOException {
        topic = TestTopic.create();
    }

    @BeforeEach
    void connectToTheCoordinator() throws IOException {
        try (Wire any = TestTopic.connect(1)) {
            var request = new FindCoordinatorRequestData().setKey(group);
            wire = TestTopic.connect(
                    any.call(request, 0, new FindCoordinatorResponseData()).nodeId());
        }
    }

    @AfterEach
    void disconnect() throws IOException {
        wire.close();
    }

    @ParameterizedTest
    @Tag("B20")
    @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9})
    void aWorkerThatIsNoConsumerFormsAGroupAndLeavesIt(int version) throws IOException {
        JoinGroupResponseData joined = join("", version);
        if (version >= 4) {
            assertThat(joined.errorCode()).isEqualTo(Errors.MEMBER_ID_REQUIRED.code());
            joined = join(joined.memberId(), version);
        }
        String id = joined.memberId();
        assertThat(id).startsWith("wire-").isEqualTo(joined.leader());
        assertThat(joined.members().get(0).metadata()).asString(UTF_8).isEqualTo("idle");

        var share = new SyncGroupRequestAssignment().setMemberId(id).setAssignment("task 1".getBytes(UTF_8));
        var sync = new SyncGroupRequestData().setGroupId(group).setMemberId(id).setGenerationId(1);
        assertThat(wire.call(sync.setAssignments(List.of(share)), Math.min(version, 5), new SyncGroupResponseData())
                        .assignment())
                .isEqualTo(share.assignment());
        var beat = new HeartbeatRequestData().setGroupId(group).setMemberId(id).setGenerationId(1);
        assertThat(wire.call(beat, Math.min(version, 4), new HeartbeatResponseData())
                        .errorCode())
                .isZero();

        var member = describe(Math.min(version, 6)).members().get(0);
        assertThat(List.of(member.clientId(), member.clientHost(), new String(member.memberAssignment(), UTF_8)))
                .containsExactly("wire", "/127.0.0.1", "task 1");
        assertThat(wire.call(new ListGroupsRequestData(), Math.min(version, 5), new ListGroupsResponseData())
                        .groups())
                .anyMatch(it -> it.groupId().equals(group) && it.protocolType().equals("connect"));
        assertThat(delete(version % 4)).isEqualTo(Errors.NON_EMPTY_GROUP);

        var leave = new LeaveGroupRequestData().setGroupId(group);
        wire.call(
                version < 3 ? leave.setMemberId(id) : leave.setMembers(List.of(new MemberIdentity().setMemberId(id))),
                Math.min(version, 5),
                new LeaveGroupResponseData());
        assertThat(delete(version % 4)).isEqualTo(Errors.NONE);
        var gone = describe(Math.min(version, 6));
        assertThat(gone.groupState()).isEqualTo("Dead");
        assertThat(Errors.forCode(gone.errorCode())).isEqualTo(version < 6 ? Errors.NONE : Errors.GROUP_ID_NOT_FOUND);
    }

    @Test
    @Tag("B21")
    void offsetsAreKeptWhateverTimeOrRetentionTheirCommitNames() throws IOException {
        assertThat(fetch(1)).isEqualTo(-1);
        commitInVersion1(1);
        assertThat(fetch(1)).isEqualTo(1);
        for (short version : ApiKeys.OFFSET_COMMIT.allVersions()) {
            var partition = new OffsetCommitRequestPartition()
                    .setCommittedOffset(version)
                    .setCommittedMetadata(null);
            var request = new OffsetCommitRequestData()
                    .setGroupId(group)
                    .setRetentionTimeMs(version % 2 - 1)
                    .setTopics(List.of(new OffsetCommitRequestTopic()
                            .setName(topic.name())
                            .setTopicId(topic.id())
                            .setPartitions(List.of(partition))));
            wire.call(request, version, new OffsetCommitResponseData());
            assertThat(fetch(version)).isEqualTo(version);
        }

        var delete = new OffsetDeleteRequestData().setGroupId(group);
        var partitions =
                List.of(new OffsetDeleteRequestPartition(), new OffsetDeleteRequestPartition().setPartitionIndex(1));
        delete.topics().add(new OffsetDeleteRequestTopic().setName(topic.name()).setPartitions(partitions));
        assertThat(wire.call(delete, 0, new OffsetDeleteResponseData())
                        .topics()
                        .find(topic.name())
                        .partitions())
                .extracting(it -> Errors.forCode(it.errorCode()))
                .containsExactly(Errors.NONE, Errors.UNKNOWN_TOPIC_OR_PARTITION);
        assertThat(fetch(10)).isEqualTo(-1);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aGroupOfTheConsumerProtocolIsShownToNewToolsAndOld(int version) throws IOException {
        var join = new ConsumerGroupHeartbeatRequestData()
                .setGroupId(group)
                .setMemberId(version == 0 ? "" : "me")
                .setRebalanceTimeoutMs(60_000)
                .setSubscribedTopicNames(List.of(topic.name()))
                .setTopicPartitions(List.of());
        var joined = wire.call(join, version, new ConsumerGroupHeartbeatResponseData());
        assertThat(joined.assignment().topicPartitions().get(0).topicId()).isEqualTo(topic.id());

        var describe = new ConsumerGroupDescribeRequestData().setGroupIds(List.of(group, group));
        var groups = wire.call(describe, version, new ConsumerGroupDescribeResponseData())
                .groups();
        assertThat(groups).hasSize(1);
        assertThat(groups.get(0).members().get(0).memberId()).isEqualTo(joined.memberId());
        assertThat(describe(6).errorCode()).isEqualTo(Errors.GROUP_ID_NOT_FOUND.code());
        assertThat(describe(5).members().get(0).memberAssignment())
                .asString(UTF_8)
                .contains(topic.name());
        for (String type : List.of("Consumer", "Classic")) {
            var list = new ListGroupsRequestData().setTypesFilter(List.of(type));
            assertThat(wire.call(list, 5, new ListGroupsResponseData()).groups().stream()
                            .anyMatch(it -> it.groupId().equals(group)))
                    .isEqualTo(type.equals("Consumer"));
        }
    }

    private JoinGroupResponseData join(String memberId, int version) throws IOException {
        var request = new JoinGroupRequestData()
                .setGroupId(group)
                .setMemberId(memberId)
                .setSessionTimeoutMs(60_000)
                .setProtocolType("connect");
        request.protocols().add(new JoinGroupRequestProtocol().setName("tasks").setMetadata("idle".getBytes(UTF_8)));
        return wire.call(request, version, new JoinGroupResponseData());
    }

    private DescribeGroupsResponseData.DescribedGroup describe(int version) throws IOException {
        var request = new DescribeGroupsRequestData().setGroups(List.of(group));
        return wire.call(request, version, new DescribeGroupsResponseData())
                .groups()
                .get(0);
    }

    private Errors delete(int version) throws IOException {
        var request = new DeleteGroupsRequestData().setGroupsNames(List.of(group));
        var answer = wire.call(request, version, new DeleteGroupsResponseData());
        return Errors.forCode(answer.results().find(group).errorCode());
    }

    private long fetch(int version) throws IOException {
        var request = new OffsetFetchRequestData();
        if (version < 8) {
            var named = new OffsetFetchRequestTopic().setName(topic.name()).setPartitionIndexes(List.of(0));
            request.setGroupId(group).setTopics(List.of(named));
            var answer = wire.call(request, version, new OffsetFetchResponseData());
            var partition = answer.topics().get(0).partitions().get(0);
            assertThat(partition.errorCode()).isZero();
            return partition.committedOffset();
        }
        var named = new OffsetFetchRequestTopics().setName(topic.name()).setTopicId(topic.id());
        request.groups()
                .add(new OffsetFetchRequestGroup()
                        .setGroupId(group)
                        .setTopics(version == 8 ? null : List.of(named.setPartitionIndexes(List.of(0)))));
        var answer = wire.call(request, version, new OffsetFetchResponseData());
        return answer.groups().get(0).topics().get(0).partitions().get(0).committedOffset();
    }

    /** By hand, since the codec no longer writes it. Its answer is laid out as that of version 2. */
    private void commitInVersion1(long offset) throws IOException {
        var frame = new ByteArrayOutputStream();
        var out = new DataOutputStream(frame);
        out.writeShort(ApiKeys.OFFSET_COMMIT.id);
        out.writeShort(1);
        out.writeInt(77);
        out.writeUTF("wire");
        out.writeUTF(group);
        out.writeInt(-1); // generation
        out.writeUTF(""); // member
        out.writeInt(1);
        out.writeUTF(topic.name());
        out.writeInt(1);
        out.writeInt(0); // partition
        out.writeLong(offset);
        out.writeLong(0); // time
        out.writeShort(-1); // metadata
        wire.sendFrame(ByteBuffer.wrap(frame.toByteArray()));
        wire.receive(new RequestHeader(ApiKeys.OFFSET_COMMIT, (short) 2, "", 77), new OffsetCommitResponseData());
    }
}
