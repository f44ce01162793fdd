package dev.millrace.chaos.sim;

import dev.millrace.coordinator.ClassicGroups.Join;
import dev.millrace.coordinator.ClassicGroups.JoinOutcome;
import dev.millrace.coordinator.ClassicGroups.Protocol;
import dev.millrace.coordinator.ClassicGroups.Sync;
import dev.millrace.coordinator.ClassicGroups.Synced;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.classic.ConsumerProtocol;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A raw consumer of Kafka's classic protocol, eager or cooperative. It reads the lasting topic alone. */
final class ClassicMember implements Seat.Occupant {
    private static final long RETRY_MS = 100;
    private static final int NO_GENERATION = -1;

    private final Seat seat;
    private final Share share;
    private final String group;
    private final CoordinatorLine line;
    private final RawReading reading;
    private final ClassicAssignor assignor;
    private final int timeoutMs;
    private String memberId = "";
    private int generation = NO_GENERATION;
    private boolean leads;
    private boolean leaving;

    ClassicMember(Seat seat) {
        this.seat = seat;
        this.share = seat.share();
        this.group = seat.group().name();
        this.line = new CoordinatorLine(seat);
        this.reading = new RawReading(seat, line, this::self);
        this.assignor = new ClassicAssignor(seat.group().topics());
        this.timeoutMs = seat.randomTimeoutMs();
        join();
    }

    /** A static member never says that it leaves. */
    @Override
    public void leave() {
        leaving = true;
        reading.commit(() -> {
            giveUpAll();
            List<MemberRef> members = List.of(self());
            if (seat.instanceId() == null) {
                line.<List<Optional<Failure>>>call(
                        timeoutMs,
                        (service, answer) -> service.classicGroups().leave(group, members, answer),
                        any -> {});
            }
        });
    }

    private MemberRef self() {
        return new MemberRef(memberId, seat.instanceId(), generation);
    }

    private void rejoin() {
        if (seat.group().cooperative()) {
            join();
        } else {
            reading.commit(() -> {
                giveUpAll();
                join();
            });
        }
    }

    private void join() {
        if (leaving) {
            return;
        }
        var protocol = new Protocol(ClassicAssignor.NAME, ClassicAssignor.subscription(share.owned(), generation));
        var join = new Join(
                group,
                memberId,
                seat.instanceId(),
                seat.name(),
                seat.machine().name(),
                timeoutMs,
                timeoutMs,
                ConsumerProtocol.TYPE,
                List.of(protocol),
                seat.random().nextBoolean(),
                seat.random().nextBoolean());
        line.call(
                Seat.TIMEOUT_MS_MAX + RawReading.TIMEOUT_MS,
                (service, answer) -> service.classicGroups().join(join, answer),
                this::joined);
    }

    private void joined(Result<JoinOutcome> answer) {
        if (!answer.isOk()) {
            failed(answer.failure());
        } else if (answer.value() instanceof JoinOutcome.IdRequired required) {
            memberId = required.memberId();
            join();
        } else if (answer.value() instanceof JoinOutcome.Joined joined && !leaving) {
            memberId = joined.memberId();
            generation = joined.generation();
            leads = joined.leaderId().equals(memberId);
            var sync = new Sync(
                    group,
                    self(),
                    joined.protocolType(),
                    joined.protocol(),
                    leads && !joined.skipAssignment() ? assignor.assign(joined.members()) : Map.of());
            line.call(timeoutMs, (service, done) -> service.classicGroups().sync(sync, done), this::synced);
        }
    }

    private void synced(Result<Synced> answer) {
        if (!answer.isOk()) {
            failed(answer.failure());
            return;
        }
        if (leaving) {
            return;
        }
        Set<PartitionId> assignment = assignor.read(answer.value().assignment());
        assignment.forEach(share::assigned);
        if (assignment.containsAll(share.owned())) {
            beatLater();
            return;
        }
        reading.commit(() -> {
            share.owned().stream().filter(id -> !assignment.contains(id)).forEach(share::released);
            reading.gaveUp();
            seat.group().count(RarePath.COOPERATIVE_REVOCATION);
            join();
        });
    }

    private void beatLater() {
        seat.loop().schedule(timeoutMs / 4, this::beat);
    }

    private void beat() {
        if (leaving) {
            return;
        }
        if (leads && assignor.isOutdated()) {
            rejoin();
            return;
        }
        MemberRef member = self();
        line.<Boolean>call(
                RawReading.TIMEOUT_MS,
                (service, answer) -> service.classicGroups()
                        .heartbeat(
                                group,
                                member,
                                failure -> answer.accept(
                                        failure.map(Failure::<Boolean>asResult).orElse(Result.ok(true)))),
                answer -> {
                    if (answer.isOk() || Seat.isOfCoordinator(answer.failure())) {
                        beatLater();
                    } else {
                        failed(answer.failure());
                    }
                });
    }

    private void failed(Failure failure) {
        switch (failure.code()) {
            case UNKNOWN_MEMBER, FENCED_INSTANCE, ILLEGAL_GENERATION -> {
                share.lost();
                reading.gaveUp();
                generation = NO_GENERATION;
                memberId = failure.code() == ErrorCode.ILLEGAL_GENERATION ? memberId : "";
            }
            default -> seat.requireRetriable(failure);
        }
        seat.loop().schedule(seat.random().nextLong(RETRY_MS), this::rejoin);
    }

    private void giveUpAll() {
        share.renew();
        reading.gaveUp();
    }
}
