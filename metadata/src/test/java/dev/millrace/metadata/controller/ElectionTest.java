package dev.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.PartitionState;
import dev.millrace.proto.PartitionId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

/** Elections against a model of one synced partition's logs, under any order of faults. */
class ElectionTest {
    @Property(tries = 400, seed = "1")
    void whoeverLeadsHoldsEveryCommittedRecordAndSomebodyDoesInTheEnd(
            @ForAll long seed,
            @ForAll @IntRange(min = 2, max = 5) int replicas,
            @ForAll @IntRange(min = 1, max = 3) int minIsr) {
        Model model = new Model(replicas, Math.min(minIsr, replicas));
        Random random = new Random(seed);
        for (int step = 0; step < 150; step++) {
            PartitionState before = model.partition();
            model.step(random);
            model.check(before);
        }
        model.nodeIds.forEach(model.story::restartAfterCrash);
        model.nodeIds.forEach(model::report);

        PartitionState last = model.partition();
        model.check(last);
        boolean allHoldersWiped =
                last.leader() == PartitionState.NO_LEADER && last.doubtful().isEmpty();
        assertThat(last.leader() != PartitionState.NO_LEADER || (model.anyWiped && allHoldersWiped))
                .isTrue();
    }

    /** A log is the leader epoch of each record. */
    private static final class Model {
        final Story story;
        final List<Integer> nodeIds;
        final PartitionId id;
        final int minIsr;
        final Map<Integer, List<Integer>> logs = new HashMap<>();
        List<Integer> committed = List.of();
        boolean anyWiped;

        Model(int replicas, int minIsr) {
            this.minIsr = minIsr;
            story = new Story(replicas);
            nodeIds = IntStream.rangeClosed(1, replicas).boxed().toList();
            id = story.partitionOn(nodeIds, Map.of("min.insync.replicas", Integer.toString(minIsr)));
            nodeIds.forEach(nodeId -> logs.put(nodeId, new ArrayList<>()));
        }

        PartitionState partition() {
            return story.partition(id);
        }

        void step(Random random) {
            int nodeId = nodeIds.get(random.nextInt(nodeIds.size()));
            switch (random.nextInt(12)) {
                case 0 -> story.fence(nodeId);
                case 1 -> story.restartAfterCrash(nodeId);
                case 2 -> story.restartCleanly(nodeId);
                case 3 -> story.stopWaitingForReports();
                case 4 -> {
                    if (random.nextInt(20) == 0) {
                        anyWiped = true;
                        logs.get(nodeId).clear();
                        story.restartWiped(nodeId);
                    } else if (story.state.isActive(nodeId)) {
                        story.beginStop(nodeId);
                    }
                }
                default -> {
                    if (partition().leader() == PartitionState.NO_LEADER) {
                        report(nodeId);
                    } else {
                        lead(random, nodeId);
                    }
                }
            }
        }

        void report(int nodeId) {
            List<Integer> log = logs.get(nodeId);
            story.report(id, nodeId, log.isEmpty() ? -1 : log.get(log.size() - 1), log.size());
        }

        private void lead(Random random, int nodeId) {
            PartitionState p = partition();
            List<Integer> log = logs.get(p.leader());
            int action = random.nextInt(8);
            if (nodeId == p.leader() || action == 0) {
                log.add(p.leaderEpoch());
            } else if (action == 1) {
                story.send(story.proposal(
                        id, p.isr().stream().filter(member -> member != nodeId).toList()));
            } else {
                logs.put(nodeId, new ArrayList<>(log));
                story.send(story.proposal(
                        id, Stream.concat(p.isr().stream(), Stream.of(nodeId)).toList()));
            }
            List<Integer> isr = partition().isr();
            if (isr.size() >= minIsr
                    && isr.stream().allMatch(member -> logs.get(member).equals(log))) {
                committed = List.copyOf(log);
            }
        }

        void check(PartitionState before) {
            PartitionState p = partition();
            List<Integer> trusted = Stream.of(p.isr(), p.eligible(), p.doubtful())
                    .flatMap(List::stream)
                    .toList();
            assertThat(trusted).doesNotHaveDuplicates().allMatch(this::holdsAllCommitted);
            assertThat(p.isr().contains(p.leader())).isEqualTo(!p.isr().isEmpty());
            assertThat(p.isr().stream().allMatch(story.state::isLive)).isTrue();
            assertThat(p.leaderEpoch())
                    .isGreaterThanOrEqualTo(before.leaderEpoch() + (p.leader() == before.leader() ? 0 : 1));
        }

        private boolean holdsAllCommitted(int nodeId) {
            List<Integer> log = logs.get(nodeId);
            return log.size() >= committed.size()
                    && log.subList(0, committed.size()).equals(committed);
        }
    }
}
