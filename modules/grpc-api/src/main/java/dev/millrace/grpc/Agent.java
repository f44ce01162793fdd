package dev.millrace.grpc;

import dev.millrace.coordinator.Heartbeat;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Text;
import dev.millrace.service.Service;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stands in for a stream's client towards the coordinator, from its joining until it has left, which may be later. */
final class Agent implements Heartbeats.Member {
    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);

    final Heartbeats heartbeats;
    final Commits commits;
    final Claims claims;

    private final Loop loop;
    private final Call<?> call;
    private final Terms terms;
    private boolean departing;

    Agent(Service service, Call<?> call, Terms terms, Feed feed) {
        this.loop = service.loop();
        this.call = call;
        this.terms = terms;
        heartbeats = new Heartbeats(service, terms, call.clientHost(), this);
        commits = new Commits(service, terms.group(), heartbeats::ref, this::commitFailed);
        claims = new Claims(service, call, terms, feed, commits, heartbeats::sendSoon);
    }

    boolean isDeparting() {
        return departing;
    }

    /** Leaves after the commits so far, and no sooner than the delay. A static member's partitions wait for it. */
    void leave(long delayMs, Runnable onLeft) {
        int how = terms.isStatic() ? Heartbeat.LEAVE_FOR_NOW : Heartbeat.LEAVE;
        depart(delayMs, () -> heartbeats.leave(how, onLeft));
    }

    /** Ends the stream and frees the partitions, also of a static member. */
    void expel(String why) {
        LOG.info("Member {} of group {} is dropped: {}", memberName(), Text.quote(terms.group()), why);
        depart(0, () -> heartbeats.leave(Heartbeat.LEAVE, () -> {}));
        call.fail(ErrorCode.FENCED_MEMBER.because("the member was dropped: " + why), false);
    }

    /** Ends the stream for a fault of this node. A member that can resume elsewhere stays in the group. */
    void giveUp(Failure why) {
        if (terms.join().hasResume()) {
            depart(0, heartbeats::stop);
        }
        call.fail(why, false);
    }

    @Override
    public Set<PartitionId> owned() {
        return claims.owned();
    }

    @Override
    public void assigned(Set<PartitionId> assignment) {
        if (!departing) {
            call.guarded(() -> claims.assign(assignment));
            call.wakeSoon();
        }
    }

    @Override
    public void refused(Failure why) {
        call.fail(why, false);
    }

    /** Only the first way of going counts. */
    private void depart(long delayMs, Runnable lastWord) {
        if (!departing) {
            departing = true;
            claims.stopReading();
            loop.schedule(delayMs, () -> commits.afterAll(lastWord));
        }
    }

    private void commitFailed(Failure failure) {
        LOG.warn(
                "Member {} of group {} could not commit, so its records may be read again: {}",
                memberName(),
                Text.quote(terms.group()),
                failure);
        call.fail(
                failure.code().because("offsets could not be committed: " + failure.message()),
                failure.code() == ErrorCode.TIMED_OUT);
    }

    private String memberName() {
        return Text.quote(heartbeats.ref().memberId());
    }
}
