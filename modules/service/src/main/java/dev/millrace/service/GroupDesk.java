package dev.millrace.service;

import static java.util.stream.Collectors.toSet;

import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.Groups;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.OffsetsTopic;
import dev.millrace.metadata.MetadataView;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.ForwardReply;
import dev.millrace.proto.peer.GroupAnswer;
import dev.millrace.proto.peer.GroupCall;
import dev.millrace.runtime.Link;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/** The coordinator's end of {@link RoutedGroups}. It serves from the local groups alone, so nothing takes a second hop. */
final class GroupDesk {
    static final int ANSWER_BYTES_MAX = Link.FRAME_BYTES_MAX / 2;

    private final MetadataView metadata;
    private final Groups local;

    GroupDesk(MetadataView metadata, Groups local) {
        this.metadata = metadata;
        this.local = local;
    }

    ForwardingListener.Session sessionOn(Link link) {
        return (request, body) -> serve(
                request.getGroup(),
                reply -> link.send(reply.toBuilder().setId(request.getId()).build()));
    }

    void serve(GroupCall call, Consumer<ForwardReply> onReply) {
        Optional<Failure> misrouted = misrouted(call);
        if (misrouted.isPresent()) {
            onReply.accept(reply(misrouted.get()));
            return;
        }
        String group = call.getGroup();
        MemberRef member = GroupForms.member(call.getMember());
        switch (call.getKindCase()) {
            case HEARTBEAT ->
                local.heartbeat(
                        GroupForms.heartbeat(call),
                        answer(
                                onReply,
                                membership -> GroupAnswer.newBuilder().setMembership(GroupForms.of(membership))));
            case COMMIT ->
                local.commit(
                        group, member, GroupForms.offsets(call.getCommit()), answer(onReply, GroupForms::ofRefusals));
            case FETCH_OFFSETS ->
                local.fetchOffsets(
                        group,
                        member,
                        call.getFetchOffsets().hasPartitions()
                                ? GroupForms.partitionList(
                                        call.getFetchOffsets().getPartitions())
                                : null,
                        answer(onReply, offsets -> GroupAnswer.newBuilder().setOffsets(GroupForms.ofOffsets(offsets))));
            case DELETE_OFFSETS ->
                local.deleteOffsets(
                        group,
                        GroupForms.partitionList(call.getDeleteOffsets()),
                        answer(onReply, GroupForms::ofRefusals));
            case DESCRIBE ->
                local.describe(
                        group, answer(onReply, found -> GroupAnswer.newBuilder().setDescription(GroupForms.of(found))));
            case DELETE ->
                local.delete(
                        group, answer(onReply, was -> GroupAnswer.newBuilder().addListings(GroupForms.of(was))));
            case LIST -> list(call, answer(onReply, Function.identity()));
            case KIND_NOT_SET ->
                onReply.accept(reply(ErrorCode.INVALID_REQUEST.because(
                        "the group's coordinator runs a version that does not know this request")));
        }
    }

    /** The epoch keeps out a call that was delayed while the leadership went away and came back. */
    private Optional<Failure> misrouted(GroupCall call) {
        return call.getLeadsList().stream()
                .map(lead -> Route.find(metadata.image(), PartitionId.of(lead.getPartition()), lead.getLeaderEpoch()))
                .filter(route -> !route.isOk())
                .map(Result::failure)
                .findFirst();
    }

    /** Lists the groups of just the partitions asked for, and only if this node led them all throughout. */
    private void list(GroupCall call, Consumer<Result<GroupAnswer.Builder>> callback) {
        local.list(listed -> callback.accept(misrouted(call)
                .map(Failure::<List<GroupListing>>asResult)
                .orElse(listed)
                .map(groups -> within(call, groups))));
    }

    private GroupAnswer.Builder within(GroupCall call, List<GroupListing> groups) {
        Set<PartitionId> asked = call.getLeadsList().stream()
                .map(lead -> PartitionId.of(lead.getPartition()))
                .collect(toSet());
        GroupAnswer.Builder answer = GroupAnswer.newBuilder();
        for (GroupListing group : groups) {
            Result<PartitionId> home = OffsetsTopic.partitionOf(group.name(), metadata.image());
            if (home.isOk() && asked.contains(home.value())) {
                answer.addListings(GroupForms.of(group));
            }
        }
        return answer;
    }

    private static <T> Consumer<Result<T>> answer(
            Consumer<ForwardReply> onReply, Function<T, GroupAnswer.Builder> form) {
        return result ->
                onReply.accept(result.isOk() ? reply(form.apply(result.value()).build()) : reply(result.failure()));
    }

    private static ForwardReply reply(GroupAnswer answer) {
        return answer.getSerializedSize() <= ANSWER_BYTES_MAX
                ? ForwardReply.newBuilder().setGroup(answer).build()
                : reply(ErrorCode.INVALID_REQUEST.because("the answer would take " + answer.getSerializedSize()
                        + " bytes, over the limit of " + ANSWER_BYTES_MAX + "; ask about less"));
    }

    private static ForwardReply reply(Failure failure) {
        return failure.code() == ErrorCode.TIMED_OUT
                ? ForwardReply.newBuilder().setUnknown(failure.toProto()).build()
                : ForwardReply.newBuilder().setRefused(failure.toProto()).build();
    }
}
