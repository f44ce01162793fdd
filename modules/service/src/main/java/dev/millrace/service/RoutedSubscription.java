package dev.millrace.service;

import dev.millrace.broker.Fetched;
import dev.millrace.broker.Logs;
import dev.millrace.broker.Subscription;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Timer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A subscription with a leg on each leader. A poll polls the legs, and the first to bring batches ends it; what the
 * others bring waits for the next poll. A leg whose batches are waiting is not polled, so this holds at most one answer
 * from each. No leg knows what the others have, so each waits for an equal share of {@code minBytes}, and a poll may
 * be answered with no more than that.
 */
final class RoutedSubscription implements Subscription {
    /** How long past its wait a poll holds out for leaders that are still to answer, or to be found. */
    static final long GRACE_MS = 500;

    private final Router router;
    private final Logs local;
    private final Map<PartitionId, Place> places = new HashMap<>();
    private final Map<Integer, Leg> legs = new TreeMap<>();

    /** Places that get a leg as soon as a poll waits. */
    private final Set<Place> unrouted = new LinkedHashSet<>();

    /** Places whose leader was not to be had a moment ago. */
    private final Set<Place> parked = new LinkedHashSet<>();

    /** Places with news, the oldest first: that is how they take turns. */
    private final Set<Place> ready = new LinkedHashSet<>();

    private final Runnable unpark = this::unpark;
    private int urgentPlaces;
    private @Nullable Poll waiting;
    private boolean advancing;
    private boolean changedMeanwhile;
    private boolean closed;

    RoutedSubscription(Router router, Logs local) {
        this.router = router;
        this.local = local;
    }

    @Override
    public void seek(PartitionId partition, int leaderEpoch, long offset, int maxBytes) {
        Place place = places.computeIfAbsent(partition, Place::new);
        boolean moved = place.offset != offset;
        boolean sameEpoch = place.callerEpoch == leaderEpoch;
        place.callerEpoch = leaderEpoch;
        place.offset = offset;
        place.maxBytes = maxBytes;
        Route route = place.route;
        Leg leg = legOf(place);
        if (route == null || leg == null || !sameEpoch) {
            detach(place, unrouted);
        } else {
            if (moved) {
                setNews(place, place.newsAfterSeek());
            }
            leg.subscription.seek(partition, route.leaderEpoch(), offset, maxBytes);
        }
        advance();
    }

    @Override
    public void remove(PartitionId partition) {
        Place place = places.remove(partition);
        if (place != null) {
            detach(place, null);
            advance();
        }
    }

    @Override
    public void poll(int minBytes, int maxBytes, long maxWaitMs, Consumer<List<Fetched>> callback) {
        while (waiting != null) {
            answer(waiting);
        }
        if (closed) {
            callback.accept(List.of());
            return;
        }
        long waitMs = minBytes <= 0 ? 0 : Math.min(Math.max(0, maxWaitMs), Integer.MAX_VALUE);
        var poll = new Poll(minBytes, maxBytes, router.loop.nowMs() + waitMs, callback);
        waiting = poll;
        advance();
        if (poll.equals(waiting)) {
            poll.timer = router.loop.schedule(waitMs, () -> {
                poll.timer = router.loop.schedule(GRACE_MS, () -> answer(poll));
                advance();
            });
        }
    }

    @Override
    public void close() {
        closed = true;
        List.copyOf(ready).forEach(place -> setNews(place, null));
        List<Leg> open = List.copyOf(legs.values());
        places.clear();
        unrouted.clear();
        parked.clear();
        legs.clear();
        open.forEach(leg -> leg.subscription.close());
        if (waiting != null) {
            answer(waiting);
        }
    }

    /** Does what can be done for the waiting poll. Legs may answer inside any call to them, and so come back here. */
    private void advance() {
        Poll poll = waiting;
        changedMeanwhile = true;
        if (poll == null || advancing) {
            return;
        }
        advancing = true;
        while (changedMeanwhile) {
            changedMeanwhile = false;
            List<Place> due = List.copyOf(unrouted);
            unrouted.clear();
            due.forEach(this::attach);
            List.copyOf(legs.values()).forEach(leg -> leg.pollFor(poll));
        }
        advancing = false;
        if (urgentPlaces > 0 || (router.loop.nowMs() >= poll.deadlineMs && isSettled())) {
            answer(poll);
        }
    }

    private boolean isSettled() {
        return parked.isEmpty() && legs.values().stream().allMatch(leg -> leg.pollsWaiting == 0);
    }

    private void answer(Poll poll) {
        waiting = null;
        if (poll.timer != null) {
            poll.timer.cancel();
        }
        List<Fetched> news = new ArrayList<>();
        int takenBytes = 0;
        for (Place place : List.copyOf(ready)) {
            int limitBytes = Math.max(0, Math.min(place.maxBytes, poll.maxBytes - takenBytes));
            if (takenBytes == 0 || place.newsBytes() <= limitBytes) {
                count(place, -1);
                ready.remove(place);
                Fetched fetched = place.takeNews(limitBytes);
                takenBytes += fetched.batches().readableBytes();
                news.add(fetched);
                if (place.route == null) {
                    unrouted.add(place); // It fails in each poll, until it is moved or removed.
                }
            }
        }
        poll.callback.accept(news);
    }

    private void attach(Place place) {
        Result<Route> found = router.route(place.partition, place.callerEpoch);
        if (found.isOk()) {
            Route route = found.value();
            Leg leg = legs.computeIfAbsent(route.leader(), leader -> new Leg(route));
            place.route = route;
            leg.placeCount++;
            leg.polledFor = null;
            leg.subscription.seek(place.partition, route.leaderEpoch(), place.offset, place.maxBytes);
        } else if (Route.isDeadEnd(found.failure())) {
            setNews(place, Fetched.failed(place.partition, found.failure()));
        } else {
            parked.add(place);
            router.retries.hold(unpark);
        }
    }

    /** Takes the place out of wherever it is and drops its news. The leg is told last, as it may call back. */
    private void detach(Place place, @Nullable Set<Place> destination) {
        setNews(place, null);
        unrouted.remove(place);
        parked.remove(place);
        if (destination != null) {
            destination.add(place);
        }
        Route route = place.route;
        Leg leg = legOf(place);
        place.route = null;
        if (route == null || leg == null) {
            return;
        }
        if (--leg.placeCount == 0) {
            legs.remove(route.leader());
            leg.subscription.close();
        } else {
            leg.subscription.remove(place.partition);
        }
    }

    private void unpark() {
        unrouted.addAll(parked);
        parked.clear();
        advance();
    }

    private void setNews(Place place, @Nullable Fetched news) {
        count(place, -1);
        place.replaceNews(news);
        count(place, 1);
        if (place.isWorthListing()) {
            ready.add(place);
        } else {
            place.replaceNews(null);
            ready.remove(place);
        }
    }

    private void count(Place place, int step) {
        if (place.isUrgent()) {
            urgentPlaces += step;
            Leg leg = legOf(place);
            if (leg != null) {
                leg.urgentCount += step;
            }
        }
    }

    private @Nullable Leg legOf(Place place) {
        return place.route == null ? null : legs.get(place.route.leader());
    }

    private static final class Poll {
        final int minBytes;
        final int maxBytes;
        final long deadlineMs;
        final Consumer<List<Fetched>> callback;

        @Nullable
        Timer timer;

        Poll(int minBytes, int maxBytes, long deadlineMs, Consumer<List<Fetched>> callback) {
            this.minBytes = minBytes;
            this.maxBytes = maxBytes;
            this.deadlineMs = deadlineMs;
            this.callback = callback;
        }
    }

    /** The part of the subscription that one leader serves. */
    private final class Leg {
        final Subscription subscription;
        int placeCount;
        int urgentCount;
        int pollsWaiting;

        @Nullable
        Poll polledFor;

        private int waitingMinBytes;
        private long waitingDeadlineMs;

        Leg(Route route) {
            subscription =
                    router.isLocal(route) ? local.subscribe() : new RemoteSubscription(router.loop, router.link(route));
        }

        void pollFor(Poll poll) {
            if (placeCount == 0 || urgentCount > 0) {
                return;
            }
            int minBytes = Math.max(1, poll.minBytes / legs.size());
            long waitMs = Math.max(0, poll.deadlineMs - router.loop.nowMs());
            boolean needed = pollsWaiting == 0
                    ? waitMs > 0 || !poll.equals(polledFor)
                    : waitingDeadlineMs > poll.deadlineMs || waitingMinBytes > minBytes;
            if (needed) {
                pollsWaiting++;
                polledFor = poll;
                waitingMinBytes = minBytes;
                waitingDeadlineMs = poll.deadlineMs;
                subscription.poll(minBytes, poll.maxBytes, waitMs, this::polled);
            }
        }

        private void polled(List<Fetched> news) {
            pollsWaiting--;
            boolean wasAdvancing = advancing;
            advancing = true; // Detaching calls the leg, and no poll may end halfway through this list.
            for (Fetched fetched : news) {
                Place place = places.get(fetched.partition());
                Failure failure = fetched.failure();
                if (place == null || !equals(legOf(place))) {
                    fetched.batches().release();
                } else if (failure != null && Route.isBounce(failure)) {
                    detach(place, parked);
                    router.retries.hold(unpark);
                } else {
                    setNews(place, fetched);
                }
            }
            advancing = wasAdvancing;
            advance();
        }
    }
}
