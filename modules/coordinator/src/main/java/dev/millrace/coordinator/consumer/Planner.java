package dev.millrace.coordinator.consumer;

import dev.millrace.coordinator.group.GroupHost;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.Timer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the members' targets up to date. A change is planned for at once, unless the last plan was too recent for the
 * group's size: then one plan serves all the changes that come meanwhile.
 */
final class Planner {
    /** The rest after a plan is a millisecond for this many members, topics and partitions. */
    private static final int ITEMS_PER_REST_MS = 100;

    private final GroupHost host;
    private final Roster roster;
    private final SubscribedTopics topics;
    private final Runnable afterLatePlan;
    private @Nullable Timer rest;
    private boolean stale;

    Planner(GroupHost host, Roster roster, SubscribedTopics topics, Runnable afterLatePlan) {
        this.host = host;
        this.roster = roster;
        this.topics = topics;
        this.afterLatePlan = afterLatePlan;
    }

    boolean isStale() {
        return stale;
    }

    void replan() {
        stale = true;
        if (rest == null) {
            plan();
        }
    }

    /** After loading, since a plan may have been due, or topics may have changed. Changes nothing inside the call. */
    void replanIfStale() {
        stale = !topics.matchSome() || !retargeted(cohorts()).isEmpty();
        if (stale) {
            restFor(0);
        }
    }

    void close() {
        if (rest != null) {
            rest.cancel();
        }
    }

    private void plan() {
        if (!topics.matchSome()) {
            restFor(1);
            return;
        }
        List<Cohort> cohorts = cohorts();
        List<Member> retargeted = retargeted(cohorts);
        retargeted.forEach(roster::put);
        if (!retargeted.isEmpty()) {
            host.rebalanced();
        }
        stale = false;
        long items =
                cohorts.stream().mapToLong(cohort -> cohort.topics().size()).sum()
                        + roster.members().stream()
                                .mapToLong(member -> 1L + member.target().size())
                                .sum();
        if (items >= ITEMS_PER_REST_MS) {
            restFor(items / ITEMS_PER_REST_MS);
        }
    }

    private void restFor(long delayMs) {
        rest = host.loop().schedule(delayMs, () -> {
            rest = null;
            if (stale) {
                plan();
                afterLatePlan.run();
            }
        });
    }

    private List<Cohort> cohorts() {
        Map<Subscription, Cohort> cohorts = new LinkedHashMap<>();
        for (Member member : roster.members()) {
            cohorts.computeIfAbsent(
                            member.profile().subscription(),
                            subscription -> new Cohort(topics.resolve(subscription), new ArrayList<>()))
                    .members()
                    .add(member);
        }
        return List.copyOf(cohorts.values());
    }

    /** The members whose targets should change, with the new ones. */
    private List<Member> retargeted(List<Cohort> cohorts) {
        Map<String, Set<PartitionId>> targets =
                Assignor.chosenBy(roster.members()).assign(cohorts);
        List<Member> changed = new ArrayList<>();
        for (Member member : roster.members()) {
            Set<PartitionId> target = Objects.requireNonNull(targets.get(member.id()));
            if (!target.equals(member.target())) {
                changed.add(member.withTarget(target));
            }
        }
        return changed;
    }
}
