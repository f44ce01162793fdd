package dev.millrace.grpc;

import dev.millrace.coordinator.Groups;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Membership;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.v1.GroupSubscription;
import dev.millrace.proto.v1.Join;
import dev.millrace.runtime.Loop;
import dev.millrace.service.Service;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps a stream's member in its group. One heartbeat always waits at the coordinator, so that news is pushed. */
final class Heartbeats {
    static final long RETRY_MS = 50;

    private static final long WAIT_MS_MAX = 1000;

    /** How long a static member waits for its last run, whose stream may have only just ended, to leave. */
    private static final long SUCCESSION_MS = 1000;

    /** One that waits, and one with news that ends its wait. */
    private static final int IN_FLIGHT_MAX = 2;

    /** What heartbeats report, and who hears their answers. */
    interface Member {
        /** All that the member has heard of and not let go of. */
        Set<PartitionId> owned();

        void assigned(Set<PartitionId> assignment);

        /** No more heartbeats will be sent, except to leave. */
        void refused(Failure why);
    }

    private record Sent(long number, long atMs, Set<PartitionId> owned) {}

    private final Loop loop;
    private final Groups groups;
    private final Terms terms;
    private final String clientHost;
    private final String memberId;
    private final Member member;
    private final long startMs;
    private GroupSubscription subscription;

    /** The first heartbeat to carry the subscription. All do until one of them is answered. */
    private long subscriptionNumber = 1;

    private long answeredNumber;
    private int epoch;
    private long leaseEndMs;
    private long lastNumber;
    private int inFlight;
    private boolean due;
    private boolean stopped;

    Heartbeats(Service service, Terms terms, String clientHost, Member member) {
        this.loop = service.loop();
        this.groups = service.routedGroups();
        this.terms = terms;
        this.clientHost = clientHost;
        this.member = member;
        Join join = terms.join();
        memberId = join.hasResume()
                ? join.getResume().getMemberId()
                : loop.randomUuid().toString();
        epoch = join.getResume().getMemberEpoch();
        subscription = join.getSubscription();
        startMs = loop.nowMs();
        leaseEndMs = startMs + terms.sessionTimeoutMs();
    }

    MemberRef ref() {
        return ref(epoch);
    }

    /** Whether the coordinator has answered on this stream. */
    boolean hasJoined() {
        return answeredNumber > 0;
    }

    /** How long the coordinator is sure to keep the member; before it has joined, how long that may still take. */
    long leaseLeftMs() {
        return leaseEndMs - loop.nowMs();
    }

    void subscribe(GroupSubscription next) {
        subscription = next;
        subscriptionNumber = lastNumber + 1;
        sendSoon();
    }

    /** Starts the heartbeats, or has the next one go without waiting for the last. */
    void sendSoon() {
        if (!due) {
            due = true;
            loop.execute(this::sendIfDue);
        }
    }

    void stop() {
        stopped = true;
    }

    /** Says {@link Heartbeat#LEAVE} or {@link Heartbeat#LEAVE_FOR_NOW}, until it is heard or the session ends anyway. */
    void leave(int how, Runnable onLeft) {
        stop();
        groups.heartbeat(heartbeat(how, null, null, 0), answer -> {
            if (!answer.isOk() && answer.failure().code().isRetriable() && leaseLeftMs() > 0) {
                loop.schedule(RETRY_MS, () -> leave(how, onLeft));
            } else {
                onLeft.run();
            }
        });
    }

    private void sendIfDue() {
        if (!due || stopped || inFlight == IN_FLIGHT_MAX) {
            return;
        }
        due = false;
        inFlight++;
        var sent = new Sent(++lastNumber, loop.nowMs(), member.owned());
        boolean mayWait = hasJoined() && leaseLeftMs() > terms.sessionTimeoutMs() / 2;
        groups.heartbeat(
                heartbeat(
                        epoch,
                        answeredNumber < subscriptionNumber ? subscription : null,
                        sent.owned,
                        mayWait ? Math.min(WAIT_MS_MAX, terms.sessionTimeoutMs() / 5) : 0),
                answer -> answered(sent, answer));
    }

    private void answered(Sent sent, Result<Membership> answer) {
        inFlight--;
        if (stopped) {
            return;
        }
        if (answer.isOk()) {
            // The session runs from the heartbeat's arrival, which was no earlier than this.
            leaseEndMs = Math.max(leaseEndMs, sent.atMs + terms.sessionTimeoutMs());
        }
        if (sent.number < lastNumber) {
            // A later heartbeat has denied owning whatever this answer grants, so only that one's answer counts.
            loop.execute(this::sendIfDue);
        } else if (answer.isOk()) {
            epoch = answer.value().epoch();
            answeredNumber = sent.number;
            member.assigned(Objects.requireNonNullElse(answer.value().assignment(), sent.owned));
            due = false;
            sendSoon();
        } else if (mayPass(answer.failure())) {
            due = true;
            loop.schedule(RETRY_MS, this::sendIfDue);
        } else {
            stop();
            member.refused(answer.failure());
        }
    }

    private boolean mayPass(Failure failure) {
        return failure.code().isRetriable()
                || (failure.code() == ErrorCode.INSTANCE_IN_USE && loop.nowMs() < startMs + SUCCESSION_MS);
    }

    private Heartbeat heartbeat(
            int memberEpoch, @Nullable GroupSubscription news, @Nullable Set<PartitionId> owned, long maxWaitMs) {
        Join join = terms.join();
        // Besides the client's time to acknowledge a revocation, there is the time to commit and to confirm it.
        long rebalanceTimeoutMs = (long) terms.ackTimeoutMs() + terms.sessionTimeoutMs();
        return new Heartbeat(
                terms.group(),
                ref(memberEpoch),
                join.getClientId(),
                clientHost,
                null,
                terms.sessionTimeoutMs(),
                (int) Math.min(rebalanceTimeoutMs, Integer.MAX_VALUE),
                news == null ? null : List.copyOf(news.getTopicsList()),
                news == null ? null : news.getPattern(),
                join.getAssignor().isEmpty() ? null : join.getAssignor(),
                owned,
                maxWaitMs);
    }

    private MemberRef ref(int memberEpoch) {
        Join join = terms.join();
        return new MemberRef(
                memberId,
                terms.isStatic() ? join.getInstanceId() : null,
                memberEpoch,
                join.getResume().getStreamNumber());
    }
}
