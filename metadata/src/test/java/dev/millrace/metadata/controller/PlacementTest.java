package dev.millrace.metadata.controller;

import static dev.millrace.metadata.controller.Story.topic;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.PartitionState;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class PlacementTest {
    @Property(tries = 150, seed = "1")
    void oneTopicIsSpreadEvenly(
            @ForAll @IntRange(min = 2, max = 9) int brokers,
            @ForAll @IntRange(min = 1, max = 5) int copies,
            @ForAll @IntRange(min = 1, max = 80) int partitions) {
        Story story = new Story(brokers);
        story.create(topic("t", partitions, Math.min(copies, brokers)));
        assertEven(story, brokers, 2);
    }

    @Property(tries = 100, seed = "2")
    void soAreManyTopicsOfOnePartition(
            @ForAll @IntRange(min = 2, max = 9) int brokers,
            @ForAll @IntRange(min = 1, max = 5) int copies,
            @ForAll @IntRange(min = 1, max = 80) int topics) {
        Story story = new Story(brokers);
        IntStream.range(0, topics).forEach(i -> story.create(topic("t" + i, 1, Math.min(copies, brokers))));
        assertEven(story, brokers, 2);
    }

    @Property(tries = 100, seed = "3")
    void soAreTopicsOfMixedSizes(
            @ForAll @IntRange(min = 3, max = 9) int brokers,
            @ForAll @Size(min = 1, max = 20) List<@IntRange(min = 1, max = 12) Integer> sizes) {
        Story story = new Story(brokers);
        IntStream.range(0, sizes.size()).forEach(i -> story.create(topic("t" + i, sizes.get(i), 3)));
        assertEven(story, brokers, 4);
    }

    @Property(tries = 50, seed = "4")
    void fencedBrokersAreUsedOnlyToMakeUpTheNumber(
            @ForAll @IntRange(min = 1, max = 5) int active, @ForAll @IntRange(min = 1, max = 6) int copies) {
        Story story = new Story(6);
        story.fence(IntStream.rangeClosed(1, 6 - active).toArray());
        story.create(topic("t", 12, copies));
        assertThat(partitions(story)).allSatisfy(p -> {
            assertThat(p.replicas()).hasSize(copies).doesNotHaveDuplicates();
            assertThat(p.isr()).isEqualTo(p.replicas().subList(0, Math.min(active, copies)));
        });
    }

    /** Leaders and replicas are even, and the leaders of a broker that dies are shared evenly among the rest. */
    private static void assertEven(Story story, int brokers, int replicaSlack) {
        List<PartitionState> placed = partitions(story);
        assertThat(placed).allSatisfy(p -> assertThat(p.replicas()).doesNotHaveDuplicates());
        assertThat(spread(placed, 1, brokers, (p, nodeId) -> p.leader() == nodeId))
                .isLessThanOrEqualTo(1);
        assertThat(spread(placed, 1, brokers, (p, nodeId) -> p.replicas().contains(nodeId)))
                .isLessThanOrEqualTo(replicaSlack);

        story.fence(1);
        assertThat(spread(
                        partitions(story),
                        2,
                        brokers,
                        (p, nodeId) -> p.replicas().get(0) == 1 && p.leader() == nodeId))
                .isLessThanOrEqualTo(1);
    }

    private static int spread(
            List<PartitionState> partitions, int first, int last, BiPredicate<PartitionState, Integer> counts) {
        IntSummaryStatistics each = IntStream.rangeClosed(first, last)
                .map(nodeId -> (int)
                        partitions.stream().filter(p -> counts.test(p, nodeId)).count())
                .summaryStatistics();
        return each.getMax() - each.getMin();
    }

    private static List<PartitionState> partitions(Story story) {
        return story.state.image().topics().stream()
                .flatMap(topic -> topic.partitions().stream())
                .toList();
    }
}
