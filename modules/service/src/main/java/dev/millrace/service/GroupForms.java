package dev.millrace.service;

import static java.util.stream.Collectors.toCollection;

import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Membership;
import dev.millrace.coordinator.Offset;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.GroupAnswer;
import dev.millrace.proto.peer.GroupCall;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A coordinator's questions and answers, to and from the form in which they cross a link. */
final class GroupForms {
    private GroupForms() {}

    static GroupCall.Partitions of(Collection<PartitionId> partitions) {
        GroupCall.Partitions.Builder form = GroupCall.Partitions.newBuilder();
        partitions.forEach(partition -> form.addPartitions(partition.toProto()));
        return form.build();
    }

    static List<PartitionId> partitionList(GroupCall.Partitions form) {
        return form.getPartitionsList().stream().map(PartitionId::of).toList();
    }

    static Set<PartitionId> partitionSet(GroupCall.Partitions form) {
        return form.getPartitionsList().stream().map(PartitionId::of).collect(toCollection(LinkedHashSet::new));
    }

    static GroupCall.Member of(MemberRef member) {
        GroupCall.Member.Builder form = GroupCall.Member.newBuilder()
                .setMemberId(member.memberId())
                .setEpoch(member.epoch())
                .setStream(member.stream());
        Optional.ofNullable(member.instanceId()).ifPresent(form::setInstanceId);
        return form.build();
    }

    static MemberRef member(GroupCall.Member form) {
        return new MemberRef(
                form.getMemberId(),
                form.hasInstanceId() ? form.getInstanceId() : null,
                form.getEpoch(),
                form.getStream());
    }

    /** All but the group and the member, which the call carries. */
    static GroupCall.Heartbeat of(Heartbeat heartbeat) {
        GroupCall.Heartbeat.Builder form = GroupCall.Heartbeat.newBuilder()
                .setClientId(heartbeat.clientId())
                .setClientHost(heartbeat.clientHost())
                .setSessionTimeoutMs(heartbeat.sessionTimeoutMs())
                .setRebalanceTimeoutMs(heartbeat.rebalanceTimeoutMs())
                .setMaxWaitMs(heartbeat.maxWaitMs());
        Optional.ofNullable(heartbeat.rack()).ifPresent(form::setRack);
        Optional.ofNullable(heartbeat.topics())
                .ifPresent(topics -> form.getTopicsBuilder().addAllNames(topics));
        Optional.ofNullable(heartbeat.pattern()).ifPresent(form::setPattern);
        Optional.ofNullable(heartbeat.assignor()).ifPresent(form::setAssignor);
        Optional.ofNullable(heartbeat.owned()).ifPresent(owned -> form.setOwned(of(owned)));
        return form.build();
    }

    static Heartbeat heartbeat(GroupCall call) {
        GroupCall.Heartbeat form = call.getHeartbeat();
        return new Heartbeat(
                call.getGroup(),
                member(call.getMember()),
                form.getClientId(),
                form.getClientHost(),
                form.hasRack() ? form.getRack() : null,
                form.getSessionTimeoutMs(),
                form.getRebalanceTimeoutMs(),
                form.hasTopics() ? List.copyOf(form.getTopics().getNamesList()) : null,
                form.hasPattern() ? form.getPattern() : null,
                form.hasAssignor() ? form.getAssignor() : null,
                form.hasOwned() ? partitionSet(form.getOwned()) : null,
                form.getMaxWaitMs());
    }

    static GroupAnswer.Membership of(Membership membership) {
        GroupAnswer.Membership.Builder form = GroupAnswer.Membership.newBuilder()
                .setMemberId(membership.memberId())
                .setEpoch(membership.epoch())
                .setHeartbeatIntervalMs(membership.heartbeatIntervalMs());
        Optional.ofNullable(membership.assignment()).ifPresent(assignment -> form.setAssignment(of(assignment)));
        return form.build();
    }

    static Membership membership(GroupAnswer answer) {
        GroupAnswer.Membership form = answer.getMembership();
        return new Membership(
                form.getMemberId(),
                form.getEpoch(),
                form.getHeartbeatIntervalMs(),
                form.hasAssignment() ? partitionSet(form.getAssignment()) : null);
    }

    static GroupCall.Offsets ofOffsets(Map<PartitionId, Offset> offsets) {
        GroupCall.Offsets.Builder form = GroupCall.Offsets.newBuilder();
        offsets.forEach((partition, offset) -> form.addEntriesBuilder()
                .setPartition(partition.toProto())
                .setOffset(offset.offset())
                .setLeaderEpoch(offset.leaderEpoch())
                .setMetadata(offset.metadata()));
        return form.build();
    }

    static Map<PartitionId, Offset> offsets(GroupCall.Offsets form) {
        Map<PartitionId, Offset> offsets = new LinkedHashMap<>();
        for (GroupCall.Offsets.Entry entry : form.getEntriesList()) {
            offsets.put(
                    PartitionId.of(entry.getPartition()),
                    new Offset(entry.getOffset(), entry.getLeaderEpoch(), entry.getMetadata()));
        }
        return offsets;
    }

    static GroupAnswer.Builder ofRefusals(Map<PartitionId, Failure> refusals) {
        GroupAnswer.Builder answer = GroupAnswer.newBuilder();
        refusals.forEach((partition, failure) ->
                answer.addRefusalsBuilder().setPartition(partition.toProto()).setFailure(failure.toProto()));
        return answer;
    }

    static Map<PartitionId, Failure> refusals(GroupAnswer answer) {
        Map<PartitionId, Failure> refusals = new LinkedHashMap<>();
        for (GroupAnswer.Refusal refusal : answer.getRefusalsList()) {
            refusals.put(PartitionId.of(refusal.getPartition()), Failure.of(refusal.getFailure()));
        }
        return refusals;
    }

    static GroupAnswer.Listing of(GroupListing listing) {
        return GroupAnswer.Listing.newBuilder()
                .setName(listing.name())
                .setKind(listing.kind().name())
                .setProtocolType(listing.protocolType())
                .setState(listing.state().name())
                .setMemberCount(listing.memberCount())
                .build();
    }

    static GroupListing listing(GroupAnswer.Listing form) {
        return new GroupListing(
                form.getName(),
                GroupListing.Kind.valueOf(form.getKind()),
                form.getProtocolType(),
                GroupListing.State.valueOf(form.getState()),
                form.getMemberCount());
    }

    static GroupAnswer.Description of(GroupDescription description) {
        GroupAnswer.Description.Builder form = GroupAnswer.Description.newBuilder()
                .setListing(of(description.listing()))
                .setEpoch(description.epoch())
                .setAssignor(description.assignor());
        description.members().forEach(member -> form.addMembers(of(member)));
        return form.build();
    }

    static GroupDescription description(GroupAnswer answer) {
        GroupAnswer.Description form = answer.getDescription();
        return new GroupDescription(
                listing(form.getListing()),
                form.getEpoch(),
                form.getAssignor(),
                form.getMembersList().stream().map(GroupForms::described).toList());
    }

    private static GroupAnswer.Member of(GroupDescription.Member member) {
        GroupAnswer.Member.Builder form = GroupAnswer.Member.newBuilder()
                .setRef(of(member.ref()))
                .setClientId(member.clientId())
                .setClientHost(member.clientHost())
                .addAllTopics(member.topics())
                .setPattern(member.pattern())
                .setAssignment(of(member.assignment()))
                .setTarget(of(member.target()));
        Optional.ofNullable(member.rack()).ifPresent(form::setRack);
        Optional.ofNullable(member.classic())
                .ifPresent(data ->
                        form.getClassicBuilder().setMetadata(data.metadata()).setAssignment(data.assignment()));
        return form.build();
    }

    private static GroupDescription.Member described(GroupAnswer.Member form) {
        GroupAnswer.Member.Classic classic = form.getClassic();
        return new GroupDescription.Member(
                member(form.getRef()),
                form.getClientId(),
                form.getClientHost(),
                form.hasRack() ? form.getRack() : null,
                List.copyOf(form.getTopicsList()),
                form.getPattern(),
                partitionSet(form.getAssignment()),
                partitionSet(form.getTarget()),
                form.hasClassic()
                        ? new GroupDescription.ClassicData(classic.getMetadata(), classic.getAssignment())
                        : null);
    }
}
