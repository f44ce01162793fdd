package dev.millrace.service;

import dev.millrace.broker.Logs;
import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.Groups;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Membership;
import dev.millrace.coordinator.Offset;
import dev.millrace.coordinator.OffsetsTopic;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.ForwardReply;
import dev.millrace.proto.peer.ForwardRequest;
import dev.millrace.proto.peer.GroupAnswer;
import dev.millrace.proto.peer.GroupCall;
import dev.millrace.runtime.Lane;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Peers;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Serves any group, by forwarding to its coordinator on a lane that carries no records. A question is asked again until
 * it is answered. A change goes again only if it was certainly not made, and no later one of its line may have been.
 */
public final class RoutedGroups implements Groups {
    /** How long a call waits for a coordinator and its answer, besides the wait that a heartbeat asks for. */
    static final long TIMEOUT_MS = 10_000;

    /** Calls are refused while this much is unanswered. */
    static final long UNANSWERED_BYTES_MAX = 64 << 20;

    private static final int CALL_OVERHEAD_BYTES = 512;
    private static final GroupCall.Plain PLAIN = GroupCall.Plain.getDefaultInstance();

    /** Changes that keep their order: the heartbeats of one member, or all the others of a group. */
    private record Line(String group, @Nullable String memberId) {}

    /** A coordinator, and the partitions of the offsets topic that it is asked about. */
    private record Share(Route route, List<GroupCall.Lead> leads) {}

    private final Router router;
    private final MetadataView metadata;
    private final GroupDesk desk;
    private final Map<Line, WriteQueue<ForwardReply>> changes = new HashMap<>();
    private long unansweredBytes;

    /** Also starts to serve what other nodes forward to this one. */
    public RoutedGroups(int nodeId, Loop loop, Peers peers, MetadataView metadata, Groups local) {
        this.router = new Router(nodeId, loop, peers, Lane.GROUPS, metadata);
        this.metadata = metadata;
        this.desk = new GroupDesk(metadata, local);
        peers.accept(Lane.GROUPS, ForwardRequest.parser(), new ForwardingListener(desk::sessionOn));
    }

    @Override
    public void heartbeat(Heartbeat heartbeat, Consumer<Result<Membership>> callback) {
        GroupCall.Builder call = call(heartbeat.group(), heartbeat.member()).setHeartbeat(GroupForms.of(heartbeat));
        change(call.build(), GroupForms::membership, callback);
    }

    @Override
    public void commit(
            String group,
            MemberRef member,
            Map<PartitionId, Offset> offsets,
            Consumer<Result<Map<PartitionId, Failure>>> callback) {
        change(call(group, member).setCommit(GroupForms.ofOffsets(offsets)).build(), GroupForms::refusals, callback);
    }

    @Override
    public void fetchOffsets(
            String group,
            MemberRef member,
            @Nullable List<PartitionId> partitions,
            Consumer<Result<Map<PartitionId, Offset>>> callback) {
        GroupCall.Fetch.Builder fetch = GroupCall.Fetch.newBuilder();
        if (partitions != null) {
            fetch.setPartitions(GroupForms.of(partitions));
        }
        GroupCall call = call(group, member).setFetchOffsets(fetch).build();
        ask(call, answer -> GroupForms.offsets(answer.getOffsets()), callback);
    }

    @Override
    public void deleteOffsets(
            String group, List<PartitionId> partitions, Consumer<Result<Map<PartitionId, Failure>>> callback) {
        GroupCall.Builder call = call(group, MemberRef.OUTSIDER).setDeleteOffsets(GroupForms.of(partitions));
        change(call.build(), GroupForms::refusals, callback);
    }

    @Override
    public void describe(String group, Consumer<Result<GroupDescription>> callback) {
        ask(call(group, MemberRef.OUTSIDER).setDescribe(PLAIN).build(), GroupForms::description, callback);
    }

    @Override
    public void delete(String group, Consumer<Result<GroupListing>> callback) {
        GroupCall call = call(group, MemberRef.OUTSIDER).setDelete(PLAIN).build();
        change(call, answer -> GroupForms.listing(answer.getListings(0)), callback);
    }

    /** It fails unless every coordinator answers. */
    @Override
    public void list(Consumer<Result<List<GroupListing>>> callback) {
        GroupCall call = GroupCall.newBuilder().setList(PLAIN).build();
        Lookup.Attempt<List<Share>, List<GroupListing>> attempt =
                (shares, leftMs, onAnswer) -> Gather.<Share, ForwardReply>all(
                        shares,
                        (share, onReply) -> send(share, call, leftMs, onReply),
                        replies -> onAnswer.accept(merge(replies)));
        admit(call, callback, onEnded -> new Lookup<>(router, this::shares, attempt, TIMEOUT_MS, onEnded).run());
    }

    private static GroupCall.Builder call(String group, MemberRef member) {
        return GroupCall.newBuilder().setGroup(group).setMember(GroupForms.of(member));
    }

    private <T> void ask(GroupCall call, Function<GroupAnswer, T> reader, Consumer<Result<T>> callback) {
        Lookup.Attempt<Route, T> attempt = (route, leftMs, onAnswer) -> send(
                route, call, leftMs, reply -> onAnswer.accept(answerIn(reply).map(reader)));
        admit(
                call,
                callback,
                onEnded -> new Lookup<>(router, () -> route(call.getGroup()), attempt, TIMEOUT_MS, onEnded).run());
    }

    private <T> void change(GroupCall call, Function<GroupAnswer, T> reader, Consumer<Result<T>> callback) {
        var line =
                new Line(call.getGroup(), call.hasHeartbeat() ? call.getMember().getMemberId() : null);
        long waitMs = Math.min(call.getHeartbeat().getMaxWaitMs(), Integer.MAX_VALUE);
        WriteQueue.Attempt<ForwardReply> attempt = (route, follows, leftMs, onOutcome) -> send(
                route,
                call,
                leftMs + waitMs,
                reply -> onOutcome.accept(
                        reply.hasRefused() ? Replies.failure(reply).asResult() : Result.ok(reply)));
        admit(
                call,
                callback,
                onEnded -> changes.computeIfAbsent(line, this::newQueue)
                        .add(
                                attempt,
                                TIMEOUT_MS,
                                ended -> onEnded.accept(
                                        ended.flatMap(RoutedGroups::outcomeIn).map(reader))));
    }

    private WriteQueue<ForwardReply> newQueue(Line line) {
        return new WriteQueue<>(router, () -> route(line.group), idle -> changes.remove(line, idle));
    }

    /** Starts the work if there is room for the call, and words a failure to find the coordinator as such. */
    private <T> void admit(GroupCall call, Consumer<Result<T>> callback, Consumer<Consumer<Result<T>>> work) {
        int bytes = CALL_OVERHEAD_BYTES + call.getSerializedSize();
        if (unansweredBytes + bytes > UNANSWERED_BYTES_MAX) {
            callback.accept(unavailable("this node has too many calls to coordinators unanswered; try again"));
            return;
        }
        unansweredBytes += bytes;
        work.accept(result -> {
            unansweredBytes -= bytes;
            boolean bounced = !result.isOk() && Route.isBounce(result.failure());
            callback.accept(bounced ? unavailable(result.failure().message()) : result);
        });
    }

    private Result<Route> route(String group) {
        return OffsetsTopic.partitionOf(group, metadata.image())
                .flatMap(partition -> router.route(partition, Logs.ANY_LEADER_EPOCH));
    }

    private Result<List<Share>> shares() {
        return OffsetsTopic.partitionOf("", metadata.image()).flatMap(any -> {
            Topic topic = Objects.requireNonNull(metadata.image().topic(any.topicId()));
            Map<Integer, Share> byLeader = new TreeMap<>();
            for (int index = 0; index < topic.partitions().size(); index++) {
                var partition = new PartitionId(topic.id(), index);
                Result<Route> route = router.route(partition, Logs.ANY_LEADER_EPOCH);
                if (!route.isOk()) {
                    return route.failure().asResult();
                }
                byLeader.computeIfAbsent(route.value().leader(), leader -> new Share(route.value(), new ArrayList<>()))
                        .leads
                        .add(lead(partition, route.value()));
            }
            return Result.ok(List.copyOf(byLeader.values()));
        });
    }

    private static GroupCall.Lead lead(PartitionId partition, Route route) {
        return GroupCall.Lead.newBuilder()
                .setPartition(partition.toProto())
                .setLeaderEpoch(route.leaderEpoch())
                .build();
    }

    private void send(Route route, GroupCall call, long timeoutMs, Consumer<ForwardReply> onReply) {
        PartitionId home =
                OffsetsTopic.partitionOf(call.getGroup(), metadata.image()).value();
        send(new Share(route, List.of(lead(home, route))), call, timeoutMs, onReply);
    }

    private void send(Share share, GroupCall call, long timeoutMs, Consumer<ForwardReply> onReply) {
        GroupCall addressed = call.toBuilder().addAllLeads(share.leads).build();
        if (router.isLocal(share.route)) {
            desk.serve(addressed, onReply);
        } else {
            router.link(share.route).call(ForwardRequest.newBuilder().setGroup(addressed), timeoutMs, onReply);
        }
    }

    private static Result<List<GroupListing>> merge(List<ForwardReply> replies) {
        List<GroupListing> groups = new ArrayList<>();
        for (ForwardReply reply : replies) {
            if (!reply.hasGroup()) {
                return Replies.failure(reply).asResult();
            }
            reply.getGroup().getListingsList().forEach(listing -> groups.add(GroupForms.listing(listing)));
        }
        groups.sort(Comparator.comparing(GroupListing::name));
        return Result.ok(groups);
    }

    private static Result<GroupAnswer> answerIn(ForwardReply reply) {
        return reply.hasGroup()
                ? Result.ok(reply.getGroup())
                : Replies.failure(reply).asResult();
    }

    /** To callers, only a time-out means that a change may have been made. */
    private static Result<GroupAnswer> outcomeIn(ForwardReply reply) {
        return reply.hasUnknown()
                ? ErrorCode.TIMED_OUT.because(reply.getUnknown().getMessage()).asResult()
                : answerIn(reply);
    }

    private static <T> Result<T> unavailable(String why) {
        return ErrorCode.COORDINATOR_NOT_AVAILABLE
                .because("no coordinator could be reached: " + why)
                .asResult();
    }
}
