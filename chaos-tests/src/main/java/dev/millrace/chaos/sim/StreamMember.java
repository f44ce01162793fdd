package dev.millrace.chaos.sim;

import dev.millrace.chaos.sim.rpc.SimulatedTransport;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.Address;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.v1.Commit;
import dev.millrace.proto.v1.ConsumeRequest;
import dev.millrace.proto.v1.ConsumeResponse;
import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.Error;
import dev.millrace.proto.v1.GroupOffset;
import dev.millrace.proto.v1.GroupServiceGrpc;
import dev.millrace.proto.v1.Join;
import dev.millrace.proto.v1.PartitionRecords;
import dev.millrace.proto.v1.PartitionTrouble;
import dev.millrace.proto.v1.Ping;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** A client of generated stubs: one {@code Consume} stream to any broker, and one to the next whenever that ends. */
final class StreamMember implements Seat.Occupant, Transport.Listener<ConsumeResponse> {
    private static final long RETRY_MS = 100;
    private static final int HANDLING_MS_MAX = 200;

    private final Seat seat;
    private final Share share;
    private final SimulatedTransport transport;
    private final boolean commitsByAck;
    private final int timeoutMs;
    private final Queue<ConsumeResponse> unhandled = new ArrayDeque<>();
    /** By topic name and index, which is all that comes with records. */
    private final Map<String, GroupOffset> grants = new LinkedHashMap<>();

    private Transport.@Nullable Call<ConsumeRequest> call;
    private @Nullable Address node;
    private int turn;
    private long heardMs;
    private long lastCommitId;
    private boolean leaving;

    StreamMember(Seat seat) {
        this.seat = seat;
        this.share = seat.share();
        this.transport = new SimulatedTransport(seat.machine());
        this.commitsByAck = seat.random().nextBoolean();
        this.timeoutMs = seat.randomTimeoutMs();
        this.turn = seat.random().nextInt(seat.group().cluster().brokers().size());
        transport.listenIn(new StreamCommits(share));
        seat.loop().repeat(timeoutMs / 4, this::ping);
        join();
    }

    @Override
    public void leave() {
        leaving = true;
        if (call != null && seat.random().nextBoolean()) {
            call.halfClose();
            call = null;
        }
        hangUp();
    }

    private void join() {
        if (leaving) {
            return;
        }
        var join = Join.newBuilder()
                .setGroup(seat.group().name())
                .setSubscription(seat.randomSubscription())
                .setStartAt(seat.group().startsAtEnd() ? Edge.EDGE_END : Edge.EDGE_START)
                .setClientId(seat.name())
                .setInstanceId(Objects.requireNonNullElse(seat.instanceId(), ""))
                .setAckTimeoutMs(seat.randomTimeoutMs())
                .setSessionTimeoutMs(timeoutMs)
                .setManualCommit(!commitsByAck);
        node = nextNode();
        heardMs = transport.nowMs();
        call = transport.open(node, GroupServiceGrpc.getConsumeMethod(), Transport.NO_TIMEOUT, this);
        send(ConsumeRequest.newBuilder().setJoin(join));
    }

    private Address nextNode() {
        List<SimulatedNode> brokers = List.copyOf(seat.group().cluster().brokers());
        return brokers.get(turn++ % brokers.size()).grpcAddress();
    }

    private void ping() {
        if (call != null && transport.nowMs() - heardMs > timeoutMs) {
            transport.reconnect(Objects.requireNonNull(node));
            startOver();
        } else {
            send(ConsumeRequest.newBuilder().setPing(Ping.getDefaultInstance()));
        }
    }

    @Override
    public void onAnswer(ConsumeResponse response) {
        heardMs = transport.nowMs();
        if (!leaving && response.getId() > 0 && unhandled.add(response)) {
            seat.loop().schedule(seat.random().nextInt(HANDLING_MS_MAX), this::handleNext);
        }
    }

    @Override
    public void onEnd(Error error) {
        Failure failure = ApiErrors.toFailure(error);
        switch (failure.code()) {
            case FENCED_MEMBER, UNKNOWN_MEMBER, FENCED_INSTANCE -> share.lost();
            case INSTANCE_IN_USE -> seat.group().count(RarePath.INSTANCE_IN_USE);
            default -> seat.requireRetriable(failure);
        }
        startOver();
    }

    private void handleNext() {
        ConsumeResponse response = unhandled.poll();
        if (response == null) {
            return;
        }
        response.getRevokedList().forEach(revoked -> {
            share.released(StreamCommits.idOf(grant(revoked.getTopic(), revoked.getPartition())));
            grants.remove(key(revoked.getTopic(), revoked.getPartition()));
            seat.group().count(RarePath.PARTITIONS_REVOKED);
        });
        for (GroupOffset grant : response.getAssignedList()) {
            grants.put(key(grant.getTopic(), grant.getPartition()), grant);
            share.assigned(StreamCommits.idOf(grant));
            share.startsAt(StreamCommits.idOf(grant), grant.getOffset());
        }
        if (response.getTroublesList().stream().anyMatch(PartitionTrouble::hasMovedTo)) {
            throw new AssertionError(seat.name() + " was moved, in a topic that loses nothing: " + response);
        }
        response.getPartitionsList().forEach(this::read);
        commit();
        send(ConsumeRequest.newBuilder().setAck(response.getId()));
    }

    private void read(PartitionRecords records) {
        PartitionId id = StreamCommits.idOf(grant(records.getTopic(), records.getPartition()));
        records.getRecordsList().forEach(record -> share.read(id, record.getOffset()));
    }

    private void commit() {
        Map<PartitionId, Long> positions = share.positions();
        if (commitsByAck) {
            positions.forEach(share::commit);
        } else if (!positions.isEmpty()) {
            var commit = Commit.newBuilder().setCommitId(++lastCommitId);
            grants.values()
                    .forEach(grant -> commit.addOffsets(grant.toBuilder()
                            .clearLeaderEpoch()
                            .setOffset(Objects.requireNonNull(positions.get(StreamCommits.idOf(grant))))));
            send(ConsumeRequest.newBuilder().setCommit(commit));
        }
    }

    private GroupOffset grant(String topic, int index) {
        return Objects.requireNonNull(
                grants.get(key(topic, index)), () -> seat.name() + " was never given " + key(topic, index));
    }

    private static String key(String topic, int index) {
        return topic + "-" + index;
    }

    private void send(ConsumeRequest.Builder request) {
        if (call != null) {
            call.send(request.build());
        }
    }

    private void startOver() {
        hangUp();
        seat.loop().schedule(RETRY_MS, this::join);
    }

    private void hangUp() {
        share.renew();
        grants.clear();
        unhandled.clear();
        if (call != null) {
            call.cancel();
            call = null;
        }
    }
}
