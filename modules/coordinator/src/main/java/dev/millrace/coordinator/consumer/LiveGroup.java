package dev.millrace.coordinator.consumer;

import dev.millrace.coordinator.group.Deadline;
import dev.millrace.coordinator.group.GroupHost;
import dev.millrace.coordinator.group.TopicChange;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What members of both protocols share: coming and going, time-outs, and the order of recording and replying. A call
 * changes the roster, queues its {@link #reply}, and ends with {@link #publish}.
 */
final class LiveGroup {
    private static final Logger LOG = LoggerFactory.getLogger(LiveGroup.class);

    /** A call that waits for a member's news. */
    interface Waiter {
        /** There may be news. */
        void stirred(Member member);

        /** The wait is over, news or not. */
        void answer(Member member);

        void fail(Failure why);
    }

    /** One member's time-outs. */
    private final class Deadlines {
        private final String memberId;
        private final Deadline session = new Deadline(host.loop(), this::sessionEnded);
        private final Deadline rebalance = new Deadline(host.loop(), this::rebalanceEnded);
        private boolean leased;
        private @Nullable Failure fenced;

        Deadlines(String memberId) {
            this.memberId = memberId;
        }

        void cancel() {
            session.cancel();
            rebalance.cancel();
        }

        private void sessionEnded() {
            remove(
                    member(),
                    "was dropped: it sent no heartbeat for "
                            + member().profile().sessionTimeoutMs() + " ms");
            publish();
        }

        private void rebalanceEnded() {
            String offence = "held up a rebalance for " + member().profile().rebalanceTimeoutMs() + " ms";
            if (leased) {
                Failure why = ErrorCode.FENCED_MEMBER.because("the member " + offence + "; join again");
                fenced = why;
                unpark(memberId).ifPresent(waiter -> waiter.fail(why));
                log(member(), "is fenced: it " + offence);
            } else {
                remove(member(), "was dropped: it " + offence);
            }
            publish();
        }

        private Member member() {
            return Objects.requireNonNull(roster.member(memberId));
        }
    }

    private final GroupHost host;
    private final SubscribedTopics topics;
    private final Roster roster;
    private final Planner planner;
    private final Map<String, Deadlines> deadlines = new HashMap<>();
    private final Map<String, Waiter> waiters = new LinkedHashMap<>();
    private final List<Consumer<Optional<Failure>>> replies = new ArrayList<>();
    private @Nullable Failure closed;

    /** Sets no timer and records nothing. */
    LiveGroup(GroupHost host, StoredGroup stored) {
        this.host = host;
        topics = new SubscribedTopics(host::image);
        roster = new Roster(stored, topics);
        planner = new Planner(host, roster, topics, this::publish);
    }

    Roster roster() {
        return roster;
    }

    SubscribedTopics topics() {
        return topics;
    }

    boolean isSettled() {
        return roster.isSettled() && !planner.isStale();
    }

    /** Gives every member its full time, since it may have been promised that just before. */
    void takeOver() {
        for (Member member : roster.members()) {
            heardFrom(member);
            awaitRebalance(member, member.isRevoking());
        }
        planner.replanIfStale();
    }

    Failure full() {
        return ErrorCode.GROUP_FULL.because("the group has " + host.settings().membersMax()
                + " members, which is the most that the cluster allows");
    }

    /**
     * Adds a member or updates it. A static one takes the place, and the target, of any other with its instance id, which
     * the caller has found to be reading nothing.
     */
    Result<Member> admit(String id, Profile profile) {
        Member known = roster.member(id);
        Member namesake = roster.instance(profile.instanceId());
        if (known == null
                && namesake == null
                && roster.members().size() >= host.settings().membersMax()) {
            return full().asResult();
        }
        if (namesake != null && !namesake.id().equals(id)) {
            evict(namesake, ErrorCode.FENCED_INSTANCE, "was replaced by a member with its instance id");
        } else if (known != null) {
            return Result.ok(update(known, profile));
        }
        Member member = roster.put(new Member(
                id,
                profile,
                known == null ? Holding.NOTHING : known.holding(),
                namesake == null ? Set.of() : namesake.target()));
        rebalance();
        log(member, "joined from " + Text.quote(profile.clientHost()));
        return Result.ok(current(member));
    }

    Member update(Member member, Profile profile) {
        roster.put(member.with(profile));
        if (!profile.plansLike(member.profile())) {
            rebalance();
            log(member, "changed its subscription");
        }
        return current(member);
    }

    /** Frees its partitions for the others. */
    void remove(Member member, String reason) {
        evict(member, ErrorCode.UNKNOWN_MEMBER, reason);
        rebalance();
    }

    void topicsChanged(TopicChange change) {
        if (topics.follow(change)) {
            rebalance();
        }
        publish();
    }

    void heardFrom(Member member) {
        deadlinesOf(member).session.renew(member.profile().sessionTimeoutMs());
    }

    /**
     * The member counts on a whole session from each heartbeat that is accepted. So if it holds up a rebalance it is only
     * fenced, and its partitions move when it leaves, joins again or comes to the end of that session.
     */
    void lease(Member member) {
        deadlinesOf(member).leased = true;
    }

    Optional<Failure> whyFenced(Member member) {
        return Optional.ofNullable(deadlinesOf(member).fenced);
    }

    /** Starts the member's rebalance time-out, unless it is running; or stops it. Either way, it is not fenced. */
    void awaitRebalance(Member member, boolean awaited) {
        deadlinesOf(member).fenced = null;
        Deadline deadline = deadlinesOf(member).rebalance;
        if (!awaited) {
            deadline.cancel();
        } else if (!deadline.isRunning()) {
            deadline.renew(member.profile().rebalanceTimeoutMs());
        }
    }

    /** The member must have no other waiter. */
    void park(String memberId, Waiter waiter) {
        waiters.put(memberId, waiter);
    }

    Optional<Waiter> unpark(String memberId) {
        return Optional.ofNullable(waiters.remove(memberId));
    }

    /** Answers once all that has been decided so far is committed. A refusal waits too, since it shows state. */
    <T> void reply(Consumer<Result<T>> callback, Result<T> result) {
        if (closed != null) {
            callback.accept(closed.asResult());
        } else {
            replies.add(failure ->
                    callback.accept(failure.isPresent() ? failure.get().asResult() : result));
        }
    }

    /** Wakes the waiters that have news, and then records all changes as one. */
    void publish() {
        for (Optional<String> id = roster.nextStirred(); id.isPresent(); id = roster.nextStirred()) {
            Waiter waiter = waiters.get(id.get());
            if (waiter != null) {
                waiter.stirred(Objects.requireNonNull(roster.member(id.get())));
            }
        }
        if (topics.takeChanged()) {
            host.subscriptionsChanged();
        }
        List<Entry> changes = roster.changes();
        roster.markRecorded();
        List<Consumer<Optional<Failure>>> due = List.copyOf(replies);
        replies.clear();
        if (!changes.isEmpty() || !due.isEmpty()) {
            host.record(changes, failure -> due.forEach(reply -> reply.accept(failure)));
        }
    }

    void close(Failure why) {
        closed = why;
        planner.close();
        deadlines.values().forEach(Deadlines::cancel);
        List<Waiter> waiting = List.copyOf(waiters.values());
        waiters.clear();
        waiting.forEach(waiter -> waiter.fail(why));
    }

    void log(Member member, String event) {
        LOG.info("Member {} of group {} {}", Text.quote(member.id()), Text.quote(host.groupName()), event);
    }

    private Member current(Member member) {
        return Objects.requireNonNull(roster.member(member.id()));
    }

    private void rebalance() {
        roster.raiseEpoch();
        planner.replan();
    }

    private void evict(Member member, ErrorCode code, String reason) {
        roster.remove(member);
        Optional.ofNullable(deadlines.remove(member.id())).ifPresent(Deadlines::cancel);
        unpark(member.id()).ifPresent(waiter -> waiter.fail(code.because("the member " + reason)));
        log(member, reason);
    }

    private Deadlines deadlinesOf(Member member) {
        return deadlines.computeIfAbsent(member.id(), Deadlines::new);
    }
}
