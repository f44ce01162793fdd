package dev.millrace.chaos.sim;

import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Membership;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.v1.GroupSubscription;
import java.util.Set;
import java.util.function.Consumer;

/** A raw member of Kafka's consumer protocol. It goes on sending heartbeats while it gives partitions up. */
final class HeartbeatMember implements Seat.Occupant {
    private static final long RETRY_MS = 100;

    private final Seat seat;
    private final Share share;
    private final CoordinatorLine line;
    private final RawReading reading;
    private final int rebalanceTimeoutMs;
    private final GroupSubscription subscription;
    private final String assignor;
    private int epoch = Heartbeat.JOIN;
    private Set<PartitionId> target = Set.of();
    private boolean revoking;
    private boolean leaving;

    HeartbeatMember(Seat seat) {
        this.seat = seat;
        this.share = seat.share();
        this.line = new CoordinatorLine(seat);
        this.reading = new RawReading(seat, line, this::self);
        this.rebalanceTimeoutMs = seat.randomTimeoutMs();
        this.subscription = seat.randomSubscription();
        this.assignor = seat.random().nextInt(4) == 0 ? "range" : "uniform";
        beat();
    }

    @Override
    public void leave() {
        reading.commit(() -> {
            leaving = true;
            forget();
            epoch = seat.instanceId() == null ? Heartbeat.LEAVE : Heartbeat.LEAVE_FOR_NOW;
            send(answer -> {});
        });
    }

    private MemberRef self() {
        return new MemberRef(seat.name(), seat.instanceId(), epoch);
    }

    private void beat() {
        if (!leaving) {
            send(this::answered);
        }
    }

    private void send(Consumer<Result<Membership>> callback) {
        var heartbeat = new Heartbeat(
                seat.group().name(),
                self(),
                seat.name(),
                seat.machine().name(),
                null,
                -1,
                rebalanceTimeoutMs,
                subscription.getTopicsList(),
                subscription.getPattern(),
                assignor,
                share.owned(),
                0);
        line.call(
                RawReading.TIMEOUT_MS,
                (service, answer) -> service.localGroups().heartbeat(heartbeat, answer),
                callback);
    }

    private void answered(Result<Membership> answer) {
        if (leaving) {
            return;
        }
        if (!answer.isOk()) {
            failed(answer.failure());
            seat.loop().schedule(RETRY_MS, this::beat);
            return;
        }
        Membership membership = answer.value();
        epoch = membership.epoch();
        if (membership.assignment() != null) {
            target = membership.assignment();
            target.forEach(share::assigned);
        }
        if (!revoking && !target.containsAll(share.owned())) {
            revoking = true;
            seat.loop().schedule(seat.random().nextInt(300), () -> reading.commit(this::release));
        }
        seat.loop().schedule(membership.heartbeatIntervalMs(), this::beat);
    }

    private void release() {
        revoking = false;
        share.owned().stream().filter(id -> !target.contains(id)).forEach(share::released);
        reading.gaveUp();
        seat.group().count(RarePath.PARTITIONS_REVOKED);
    }

    private void failed(Failure failure) {
        switch (failure.code()) {
            case FENCED_MEMBER, UNKNOWN_MEMBER -> {
                share.lost();
                forget();
                epoch = Heartbeat.JOIN;
            }
            case INSTANCE_IN_USE -> seat.group().count(RarePath.INSTANCE_IN_USE);
            default -> seat.requireRetriable(failure);
        }
    }

    private void forget() {
        share.renew();
        reading.gaveUp();
        target = Set.of();
    }
}
