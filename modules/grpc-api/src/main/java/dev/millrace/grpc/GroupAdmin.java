package dev.millrace.grpc;

import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.Groups;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Offset;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.v1.CommitOffsetsRequest;
import dev.millrace.proto.v1.CommitOffsetsResponse;
import dev.millrace.proto.v1.DeleteGroupRequest;
import dev.millrace.proto.v1.DeleteGroupResponse;
import dev.millrace.proto.v1.DeleteOffsetsRequest;
import dev.millrace.proto.v1.DeleteOffsetsResponse;
import dev.millrace.proto.v1.DescribeGroupRequest;
import dev.millrace.proto.v1.DescribeGroupResponse;
import dev.millrace.proto.v1.FetchOffsetsRequest;
import dev.millrace.proto.v1.FetchOffsetsResponse;
import dev.millrace.proto.v1.GroupMember;
import dev.millrace.proto.v1.GroupProtocol;
import dev.millrace.proto.v1.GroupState;
import dev.millrace.proto.v1.GroupSummary;
import dev.millrace.proto.v1.ListGroupsRequest;
import dev.millrace.proto.v1.ListGroupsResponse;
import dev.millrace.proto.v1.PartitionLag;
import dev.millrace.service.GroupProgress;
import dev.millrace.service.Lags;
import dev.millrace.service.NamedPartition;
import dev.millrace.service.Service;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Serves the calls of {@code GroupService} that come from outside a group. */
final class GroupAdmin {
    private static final int PAGE_GROUPS = 1000;
    private static final int PAGE_GROUPS_MAX = 10_000;

    /** A partition whose leader takes longer is described with an error. */
    private static final long LAG_TIMEOUT_MS = 5000;

    private final Service service;
    private final Groups groups;
    private final TopicLookup topics;

    GroupAdmin(Service service, TopicLookup topics) {
        this.service = service;
        this.groups = service.routedGroups();
        this.topics = topics;
    }

    void commitOffsets(CommitOffsetsRequest request, Call<CommitOffsetsResponse> call) {
        BadRequest.unless(request.getOffsetsCount() > 0, "offsets is empty; give at least one");
        var change = OffsetChange.setting(topics, request.getOffsetsList());
        groups.commit(
                GroupFields.group(request.getGroup()),
                MemberRef.OUTSIDER,
                change.offsets(),
                call.finishChange(failures -> CommitOffsetsResponse.newBuilder()
                        .addAllErrors(change.errors(failures))
                        .build()));
    }

    void fetchOffsets(FetchOffsetsRequest request, Call<FetchOffsetsResponse> call) {
        List<PartitionId> partitions = request.getPartitionsList().stream()
                .map(named ->
                        BadRequest.unlessOk(topics.find(named.getTopic(), named.getTopicId(), named.getPartition())))
                .distinct()
                .toList();
        groups.fetchOffsets(
                GroupFields.group(request.getGroup()),
                MemberRef.OUTSIDER,
                partitions.isEmpty() ? null : partitions,
                found -> call.finish(found.map(this::describe)));
    }

    void deleteOffsets(DeleteOffsetsRequest request, Call<DeleteOffsetsResponse> call) {
        BadRequest.unless(request.getPartitionsCount() > 0, "partitions is empty; give at least one");
        var change = OffsetChange.deleting(topics, request.getPartitionsList());
        groups.deleteOffsets(
                GroupFields.group(request.getGroup()),
                change.partitions(),
                call.finishChange(failures -> DeleteOffsetsResponse.newBuilder()
                        .addAllErrors(change.errors(failures))
                        .build()));
    }

    void list(ListGroupsRequest request, Call<ListGroupsResponse> call) {
        int pageSize = Math.min(Fields.orDefault("page_size", request.getPageSize(), PAGE_GROUPS), PAGE_GROUPS_MAX);
        groups.list(listed -> call.finish(listed.map(all -> page(all, request.getPageToken(), pageSize))));
    }

    void describe(DescribeGroupRequest request, Call<DescribeGroupResponse> call) {
        GroupProgress.find(
                service,
                GroupFields.group(request.getGroup()),
                Math.min(LAG_TIMEOUT_MS, call.timeoutMs() / 2),
                found -> call.finish(found.map(this::describe)));
    }

    void delete(DeleteGroupRequest request, Call<DeleteGroupResponse> call) {
        groups.delete(
                GroupFields.group(request.getGroup()),
                call.finishChange(was -> DeleteGroupResponse.getDefaultInstance()));
    }

    private static ListGroupsResponse page(List<GroupListing> all, String from, int pageSize) {
        ListGroupsResponse.Builder page = ListGroupsResponse.newBuilder();
        int sizeBytes = 0;
        for (GroupListing group : all) {
            if (page.getGroupsCount() == pageSize || sizeBytes >= Fields.DEFAULT_RESPONSE_BYTES) {
                return page.setNextPageToken(group.name()).build();
            }
            if (group.name().compareTo(from) >= 0) {
                GroupSummary summary = summary(group);
                sizeBytes += summary.getSerializedSize();
                page.addGroups(summary);
            }
        }
        return page.build();
    }

    private FetchOffsetsResponse describe(Map<PartitionId, Offset> offsets) {
        FetchOffsetsResponse.Builder response = FetchOffsetsResponse.newBuilder();
        for (NamedPartition partition : named(offsets.keySet())) {
            Offset offset = Objects.requireNonNull(offsets.get(partition.id()));
            response.addOffsets(GroupFields.offset(partition.topic(), partition.id(), offset));
        }
        return response.build();
    }

    private DescribeGroupResponse describe(GroupProgress progress) {
        GroupDescription group = progress.group();
        return DescribeGroupResponse.newBuilder()
                .setSummary(summary(group.listing()))
                .setEpoch(group.epoch())
                .setAssignor(group.assignor())
                .setCoordinator(progress.coordinator())
                .addAllMembers(group.members().stream()
                        .map(this::describe)
                        .sorted(Comparator.comparing(GroupMember::getMemberId))
                        .toList())
                .addAllPartitions(
                        progress.partitions().stream().map(GroupAdmin::describe).toList())
                .build();
    }

    private GroupMember describe(GroupDescription.Member member) {
        GroupMember.Builder described = GroupMember.newBuilder()
                .setMemberId(member.ref().memberId())
                .setInstanceId(Objects.requireNonNullElse(member.ref().instanceId(), ""))
                .setClientId(member.clientId())
                .setClientHost(member.clientHost());
        described.getSubscriptionBuilder().addAllTopics(member.topics()).setPattern(member.pattern());
        named(member.assignment())
                .forEach(
                        partition -> described.addAssignment(GroupFields.partition(partition.topic(), partition.id())));
        return described.build();
    }

    private static PartitionLag describe(GroupProgress.Partition partition) {
        PartitionLag.Builder described = PartitionLag.newBuilder()
                .setTopic(partition.topic())
                .setPartition(partition.index())
                .setMemberId(Objects.requireNonNullElse(partition.owner(), ""));
        Offset offset = partition.offset();
        if (offset != null) {
            described.setOffset(offset.offset());
        }
        if (!partition.lag().isOk()) {
            return described
                    .setError(ApiErrors.toError(partition.lag().failure(), false))
                    .build();
        }
        Lags.Lag lag = partition.lag().value();
        if (offset != null) {
            described.setLagRecords(lag.records());
            Descriptions.setIfKnown(lag.ageMs(), described::setLagMs);
        }
        return described.setEnd(lag.end()).build();
    }

    private static GroupSummary summary(GroupListing group) {
        return GroupSummary.newBuilder()
                .setGroup(group.name())
                .setProtocol(
                        switch (group.kind()) {
                            case CLASSIC -> GroupProtocol.GROUP_PROTOCOL_CLASSIC;
                            case CONSUMER -> GroupProtocol.GROUP_PROTOCOL_CONSUMER;
                        })
                .setState(
                        switch (group.state()) {
                            case EMPTY -> GroupState.GROUP_STATE_EMPTY;
                            case PREPARING_REBALANCE, COMPLETING_REBALANCE, RECONCILING ->
                                GroupState.GROUP_STATE_REBALANCING;
                            case STABLE -> GroupState.GROUP_STATE_STABLE;
                        })
                .setMemberCount(group.memberCount())
                .build();
    }

    private List<NamedPartition> named(Collection<PartitionId> partitions) {
        return NamedPartition.sorted(partitions, service.metadata().image());
    }
}
