package dev.millrace.coordinator.consumer;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multiset;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what members have, deals out the rest, and then moves partitions from the fullest members to the emptiest until
 * none could go to a subscriber that has two fewer. With equal subscriptions, no fewer moves would do.
 */
final class UniformAssignor {
    /** How many of a giver's topics are compared, to spread each topic over the members at a bounded cost. */
    private static final int TOPICS_COMPARED = 16;

    /** Up to this many subscribing cohorts are compared with each other, in place of a search through all. */
    private static final int COHORTS_COMPARED = 128;

    private static final Comparator<Seat> EMPTIEST_FIRST =
            Comparator.comparingInt((Seat seat) -> seat.load).thenComparingInt(seat -> seat.number);

    /** A member, with its partitions by topic. */
    private static final class Seat {
        final String memberId;
        final int number;
        final Set<UUID> topics;
        final NavigableSet<Seat> cohort;
        final Map<UUID, Deque<PartitionId>> partitions = new LinkedHashMap<>();
        int load;

        Seat(String memberId, int number, Set<UUID> topics, NavigableSet<Seat> cohort) {
            this.memberId = memberId;
            this.number = number;
            this.topics = topics;
            this.cohort = cohort;
        }

        int count(UUID topic) {
            Deque<PartitionId> held = partitions.get(topic);
            return held == null ? 0 : held.size();
        }

        void add(PartitionId partition) {
            partitions
                    .computeIfAbsent(partition.topicId(), id -> new ArrayDeque<>(2))
                    .add(partition);
            load++;
        }

        /** The topic goes to the back, so that the others get their turn. */
        void dropLastOf(UUID topic) {
            Deque<PartitionId> held = Objects.requireNonNull(partitions.remove(topic));
            held.removeLast();
            if (!held.isEmpty()) {
                partitions.put(topic, held);
            }
            load--;
        }

        Stream<UUID> topicsFor(Seat taker) {
            return taker.topics.size() < partitions.size()
                    ? taker.topics.stream().filter(partitions::containsKey)
                    : partitions.keySet().stream().filter(taker.topics::contains);
        }
    }

    private final List<Seat> seats = new ArrayList<>();
    private final Map<UUID, Topic> topics = new LinkedHashMap<>();
    private final Multiset<UUID> subscribers = HashMultiset.create();
    private final ListMultimap<UUID, NavigableSet<Seat>> cohortsOf = ArrayListMultimap.create();
    private final Set<PartitionId> kept = new HashSet<>();

    /** The emptiest seat of each cohort, so that a search passes over each cohort once. */
    private final NavigableSet<Seat> takers = new TreeSet<>(EMPTIEST_FIRST);

    private UniformAssignor() {}

    static Map<String, Set<PartitionId>> assign(List<Cohort> cohorts) {
        UniformAssignor assignor = new UniformAssignor();
        cohorts.forEach(assignor::seat);
        assignor.dealTheRest();
        boolean moved;
        do {
            moved = assignor.level();
        } while (moved);
        return assignor.seats.stream()
                .collect(Collectors.toMap(
                        seat -> seat.memberId,
                        seat -> seat.partitions.values().stream()
                                .flatMap(Deque::stream)
                                .collect(Collectors.toSet())));
    }

    private void seat(Cohort cohort) {
        Set<UUID> ids = new LinkedHashSet<>();
        for (Topic topic : cohort.topics()) {
            ids.add(topic.id());
            topics.put(topic.id(), topic);
            subscribers.add(topic.id(), cohort.members().size());
        }
        NavigableSet<Seat> peers = new TreeSet<>(EMPTIEST_FIRST);
        for (Member member : cohort.members()) {
            Seat seat = new Seat(member.id(), seats.size(), ids, peers);
            for (PartitionId partition : member.target()) {
                if (ids.contains(partition.topicId()) && kept.add(partition)) {
                    seat.add(partition);
                }
            }
            seats.add(seat);
            peers.add(seat);
        }
        takers.add(peers.first());
        ids.forEach(id -> cohortsOf.put(id, peers));
    }

    /** Topics with the fewest subscribers go first, since they leave the least choice. */
    private void dealTheRest() {
        List<Topic> scarcestFirst = new ArrayList<>(topics.values());
        scarcestFirst.sort(Comparator.comparingInt(topic -> subscribers.count(topic.id())));
        for (Topic topic : scarcestFirst) {
            for (int index = 0; index < topic.partitions().size(); index++) {
                PartitionId partition = new PartitionId(topic.id(), index);
                if (!kept.contains(partition)) {
                    Seat taker = likelyTakers(List.of(topic.id()))
                            .filter(seat -> seat.topics.contains(topic.id()))
                            .findFirst()
                            .orElseThrow();
                    change(taker, () -> taker.add(partition));
                }
            }
        }
    }

    /** Has the fullest member give one partition, until none is left that can. Returns whether any did. */
    private boolean level() {
        NavigableSet<Seat> givers = new TreeSet<>(EMPTIEST_FIRST);
        givers.addAll(seats);
        boolean moved = false;
        while (!givers.isEmpty()) {
            Seat giver = Objects.requireNonNull(givers.pollLast());
            Seat taker = takerFrom(giver);
            if (taker != null) {
                givers.remove(taker);
                move(giver, taker);
                givers.add(giver);
                givers.add(taker);
                moved = true;
            }
        }
        return moved;
    }

    private @Nullable Seat takerFrom(Seat giver) {
        return likelyTakers(giver.partitions.keySet())
                .takeWhile(taker -> taker.load <= giver.load - 2)
                .filter(taker -> giver.topicsFor(taker).findAny().isPresent())
                .findFirst()
                .orElse(null);
    }

    /** Emptiest first. Among them is every taker that subscribes to one of the topics. */
    private Stream<Seat> likelyTakers(Collection<UUID> offered) {
        List<NavigableSet<Seat>> few = new ArrayList<>();
        for (UUID topic : offered) {
            if (few.size() + cohortsOf.get(topic).size() >= Math.min(COHORTS_COMPARED, takers.size())) {
                return takers.stream();
            }
            few.addAll(cohortsOf.get(topic));
        }
        return few.stream().map(NavigableSet::first).sorted(EMPTIEST_FIRST);
    }

    private void move(Seat giver, Seat taker) {
        UUID topic = giver.topicsFor(taker)
                .limit(TOPICS_COMPARED)
                .max(Comparator.comparingInt(id -> giver.count(id) - taker.count(id)))
                .orElseThrow();
        PartitionId partition =
                Objects.requireNonNull(giver.partitions.get(topic)).getLast();
        change(giver, () -> giver.dropLastOf(topic));
        change(taker, () -> taker.add(partition));
    }

    /** Changes a seat's load, by which the sets that hold it are sorted. */
    private void change(Seat seat, Runnable change) {
        takers.remove(seat.cohort.first());
        seat.cohort.remove(seat);
        change.run();
        seat.cohort.add(seat);
        takers.add(seat.cohort.first());
    }
}
