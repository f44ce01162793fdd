package dev.millrace.chaos.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.v1.CommitOffsetsRequest;
import dev.millrace.proto.v1.CommitOffsetsResponse;
import dev.millrace.proto.v1.DeleteGroupRequest;
import dev.millrace.proto.v1.DeleteOffsetsRequest;
import dev.millrace.proto.v1.DescribeGroupRequest;
import dev.millrace.proto.v1.GroupOffset;
import dev.millrace.proto.v1.GroupPartition;
import dev.millrace.proto.v1.GroupServiceGrpc;
import dev.millrace.proto.v1.GroupState;
import dev.millrace.proto.v1.ListGroupsRequest;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The calls of GroupService that come from outside a group, on whole nodes. */
class GroupAdminStoriesTest extends GrpcGroups {
    @Test
    void aGroupWithNoMembersIsDescribedWithItsLag() {
        produce();
        produce();
        var refused = commit("billing", at(0, 1), at(1, 7), at(2, 0)).answer().getErrorsList();

        var group = describe();

        assertThat(refused).singleElement().matches(error -> error.getPartition() == 2);
        assertThat(group.getSummary().getState()).isEqualTo(GroupState.GROUP_STATE_EMPTY);
        assertThat(group.getCoordinator()).isEqualTo(coordinator.id());
        assertThat(group.getPartitionsList())
                .map(lag -> List.of(lag.getOffset(), lag.getEnd(), lag.getLagRecords()))
                .containsExactly(List.of(1L, 2L, 1L), List.of(7L, 2L, 0L));
        assertThat(group.getPartitions(0).hasLagMs()).isTrue();
    }

    @Test
    void aLiveGroupIsNeitherResetNorDeleted() {
        var member = join(near, billing().setClientId("invoices"), 2);
        var delete = DeleteGroupRequest.newBuilder().setGroup("billing").build();

        assertThat(describe().getMembers(0).getClientId()).isEqualTo("invoices");
        assertThat(describe().getPartitionsList())
                .hasSize(2)
                .allMatch(lag -> lag.getMemberId().equals(member.last().getMemberId()) && !lag.hasLagRecords());
        assertThat(commit("billing", at(0, 0)).status.getCode()).isEqualTo(Status.Code.FAILED_PRECONDITION);
        assertThat(call(GroupServiceGrpc.getDeleteGroupMethod(), delete).error.getReason())
                .isEqualTo("GROUP_NOT_EMPTY");

        member.halfClose();
        cluster.await("the member to leave", () -> member.status != null);
        commit("billing", at(0, 0), at(1, 0));
        var first = GroupPartition.newBuilder().setTopic("orders");
        call(
                GroupServiceGrpc.getDeleteOffsetsMethod(),
                DeleteOffsetsRequest.newBuilder()
                        .setGroup("billing")
                        .addPartitions(first)
                        .build());
        assertThat(committed()).isEqualTo(Map.of(1, 0L));

        call(GroupServiceGrpc.getDeleteGroupMethod(), delete).answer();
        var gone = DescribeGroupRequest.newBuilder().setGroup("billing").build();
        assertThat(call(GroupServiceGrpc.getDescribeGroupMethod(), gone).status.getCode())
                .isEqualTo(Status.Code.NOT_FOUND);
    }

    @Test
    void pagesHoldEveryGroupOnceThoughACoordinatorHasJustDied() {
        List<String> names = IntStream.range(10, 30).mapToObj(n -> "g" + n).toList();
        names.forEach(name -> commit(name, at(0, 0)).answer());
        coordinator.machine().kill();

        List<String> listed = new ArrayList<>();
        var request = ListGroupsRequest.newBuilder().setPageSize(7);
        do {
            var page = call(GroupServiceGrpc.getListGroupsMethod(), request.build())
                    .answer();
            page.getGroupsList().forEach(group -> listed.add(group.getGroup()));
            request.setPageToken(page.getNextPageToken());
        } while (!request.getPageToken().isEmpty());

        assertThat(listed).isEqualTo(names);
    }

    private StubCall<CommitOffsetsRequest, CommitOffsetsResponse> commit(String group, GroupOffset.Builder... offsets) {
        var request = CommitOffsetsRequest.newBuilder().setGroup(group);
        List.of(offsets).forEach(request::addOffsets);
        return call(GroupServiceGrpc.getCommitOffsetsMethod(), request.build());
    }
}
