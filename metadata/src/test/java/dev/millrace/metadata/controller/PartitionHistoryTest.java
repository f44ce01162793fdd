package dev.millrace.metadata.controller;

import static dev.millrace.metadata.PartitionState.NO_LEADER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.LostLogs;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.metadata.ElectionReason;
import dev.millrace.proto.metadata.PartitionChanged;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Tag;
import net.jqwik.api.constraints.IntRange;

/** The controller's decisions against a model of who holds what, under any order of faults and settings. */
class PartitionHistoryTest {
    @Property(tries = 500, seed = "1")
    @Tag("A6")
    void whoeverLeadsHoldsEveryCommittedRecordAndSomebodyDoesInTheEnd(
            @ForAll long seed, @ForAll @IntRange(min = 2, max = 5) int replicas, @ForAll boolean takesRisks) {
        Model model = new Model(replicas, new Random(seed), takesRisks);
        for (int step = 0; step < 200; step++) {
            model.checked(model::step);
        }
        model.nodeIds.forEach(nodeId -> model.checked(() -> model.crash(nodeId)));
        model.nodeIds.forEach(nodeId -> model.checked(() -> model.report(nodeId)));

        PartitionState last = model.partition();
        assertThat(last.leader() != NO_LEADER
                        || (model.anyLost && last.doubtful().isEmpty()))
                .isTrue();
        model.checked(() -> model.story.demandLeader(model.id));
        assertThat(model.partition().leader()).isNotEqualTo(NO_LEADER);
    }

    /** A log is the leader epoch of each record. */
    private static final class Model {
        final Story story;
        final Random random;
        final List<Integer> nodeIds;
        final PartitionId id;
        final Map<Integer, List<Integer>> logs = new HashMap<>();
        List<Integer> committed = List.of();
        boolean anyLost;

        /** Whether the topic may be unsynced, or allow unclean elections. */
        final boolean takesRisks;

        Model(int replicas, Random random, boolean takesRisks) {
            this.random = random;
            this.takesRisks = takesRisks;
            story = new Story(replicas);
            nodeIds = IntStream.rangeClosed(1, replicas).boxed().toList();
            id = story.partitionOn(nodeIds, Map.of());
            nodeIds.forEach(nodeId -> logs.put(nodeId, new ArrayList<>()));
        }

        PartitionState partition() {
            return story.partition(id);
        }

        void step() {
            int nodeId = nodeIds.get(random.nextInt(nodeIds.size()));
            switch (random.nextInt(16)) {
                case 0 -> story.fence(nodeId);
                case 1 -> crash(nodeId);
                case 2 -> story.restartCleanly(nodeId);
                case 3 -> story.pass(random.nextInt(12_000));
                case 4 -> mishap(nodeId);
                case 5 -> alter(nodeId);
                case 6 -> story.endHandOver(id);
                default -> {
                    if (partition().leader() == NO_LEADER) {
                        report(nodeId);
                    } else {
                        lead(nodeId);
                    }
                }
            }
        }

        void crash(int nodeId) {
            if (!settings().isSynced()) {
                loseTail(nodeId);
            }
            story.restartAfterCrash(nodeId);
        }

        void report(int nodeId) {
            List<Integer> log = logs.get(nodeId);
            story.report(id, nodeId, log.isEmpty() ? -1 : log.get(log.size() - 1), log.size());
        }

        void checked(Runnable event) {
            PartitionState before = partition();
            int elections = story.elections.size();
            boolean trustedDoubtful = trustsDoubtful();
            event.run();
            PartitionState p = partition();
            for (PartitionChanged election : story.elections.subList(elections, story.elections.size())) {
                boolean compared = election.getElection() == ElectionReason.ELECTION_REASON_HIGHEST_LOG;
                if (election.hasLoss() || (compared && !trustedDoubtful)) {
                    committed = List.copyOf(logs.get(p.leader()).subList(0, committedOn(p.leader())));
                }
            }
            assertThat(Stream.of(p.isr(), p.eligible(), trustsDoubtful() ? p.doubtful() : List.<Integer>of())
                            .flatMap(List::stream))
                    .doesNotHaveDuplicates()
                    .allMatch(nodeId -> committedOn(nodeId) == committed.size());
            assertThat(p.isr().contains(p.leader())).isEqualTo(!p.isr().isEmpty());
            assertThat(p.isr().stream().allMatch(story.state::isLive)).isTrue();
            assertThat(p.leader() != NO_LEADER || p.eligible().stream().noneMatch(story.state::isActive))
                    .isTrue();
            assertThat(p.leaderEpoch())
                    .isGreaterThanOrEqualTo(before.leaderEpoch() + (p.leader() == before.leader() ? 0 : 1));

            story.review(id);
            assertThat(partition()).as("a second look at the same facts").isEqualTo(p);
        }

        private void mishap(int nodeId) {
            int kind = random.nextInt(20);
            if (kind == 0) {
                anyLost = true;
                logs.get(nodeId).clear();
                story.restartWiped(nodeId);
            } else if (kind == 1) {
                anyLost = true;
                loseTail(nodeId);
                story.restartDamaged(nodeId, new LostLogs(false, List.of(id)));
            } else if (kind < 6 && story.state.isActive(nodeId)) {
                story.beginStop(nodeId);
            } else if (story.state.disk(nodeId) != DiskHealth.OFFLINE) {
                story.disk(List.of(DiskHealth.values()).get(random.nextInt(4)), nodeId);
            }
        }

        private void alter(int minIsr) {
            switch (takesRisks ? random.nextInt(3) : 0) {
                case 0 -> story.alter(id, "min.insync.replicas", Integer.toString(minIsr));
                case 1 -> story.alter(id, "durability", random.nextBoolean() ? "synced" : "replicated");
                default -> story.alter(id, "unclean.leader.election.enable", Boolean.toString(random.nextBoolean()));
            }
        }

        private void lead(int nodeId) {
            PartitionState p = partition();
            List<Integer> log = logs.get(p.leader());
            if (p.isr().size() >= settings().minInSyncReplicas(nodeIds.size())
                    && p.isr().stream().allMatch(member -> logs.get(member).equals(log))) {
                committed = List.copyOf(log);
            }
            int action = random.nextInt(12);
            if (nodeId == p.leader() || action == 0) {
                log.add(p.leaderEpoch());
            } else if (action == 1) {
                story.send(story.proposal(
                        id, p.isr().stream().filter(member -> member != nodeId).toList()));
            } else if (action == 2) {
                story.resign(id);
            } else if (action == 3) {
                story.beginHandOver(id);
            } else {
                logs.put(nodeId, new ArrayList<>(log));
                story.send(story.proposal(
                        id, Stream.concat(p.isr().stream(), Stream.of(nodeId)).toList()));
            }
        }

        private void loseTail(int nodeId) {
            List<Integer> log = logs.get(nodeId);
            log.subList(random.nextInt(log.size() + 1), log.size()).clear();
        }

        /** How many of the committed records the replica holds. */
        private int committedOn(int nodeId) {
            int differs = Arrays.mismatch(committed.toArray(), logs.get(nodeId).toArray());
            return differs < 0 ? committed.size() : differs;
        }

        private boolean trustsDoubtful() {
            return settings().isSynced() && !partition().latelyUnsynced();
        }

        private TopicSettings settings() {
            return story.state.image().topic(id.topicId()).settings();
        }
    }
}
