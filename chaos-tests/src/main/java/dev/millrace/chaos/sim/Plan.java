package dev.millrace.chaos.sim;

import dev.millrace.metadata.NewTopic;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.random.RandomGenerator;

/**
 * What a seed has picked, before any fault.
 *
 * @param copies the lowest {@code min.insync.replicas} that any of the topics ever has
 * @param synced whether all of them always have {@code durability=synced}
 * @param writePeriodMs the mean time between a producer's bursts
 * @param faultsMs for how long faults strike
 * @param cleanup how the keyed topic begins, if there is one
 */
record Plan(
        Shape shape,
        List<NewTopic> topics,
        int copies,
        boolean synced,
        long writePeriodMs,
        long faultsMs,
        Cleanup cleanup) {
    /** The topic that never allows an unclean election. */
    static final String SAFE_TOPIC = "orders";

    /** The topic that may. */
    static final String AVAILABLE_TOPIC = "clicks";

    /** The topic whose records have keys, and are removed by retention, compaction and calls. */
    static final String KEYED_TOPIC = "prices";

    /** The same, with unclean elections. */
    static final String AVAILABLE_KEYED_TOPIC = "positions";

    /** No topic is grown beyond this. */
    static final int PARTITIONS_MAX = 4;

    static final String MIN_ISR = "min.insync.replicas";
    static final String DURABILITY = "durability";
    static final String UNCLEAN = "unclean.leader.election.enable";

    static Plan random(RandomGenerator random) {
        Shape shape = Shape.random(random);
        int brokers = shape.brokers().size();
        int copies = Math.min(brokers, List.of(1, 2, 2, 2, 2, brokers / 2 + 1).get(random.nextInt(6)));
        boolean synced = copies == 1 || random.nextInt(5) > 0;
        var plan = new Plan(
                shape,
                new ArrayList<>(),
                copies,
                synced,
                25L << random.nextInt(4),
                5_000L << random.nextInt(3),
                Cleanup.random(random));
        plan.topics.add(plan.randomTopic(SAFE_TOPIC, random.nextInt(1, 4), random));
        if (random.nextInt(copies == 1 ? 1 : 3) == 0) {
            plan.topics.add(plan.randomTopic(AVAILABLE_TOPIC, 1, random));
        }
        if (random.nextInt(3) > 0) {
            boolean available = random.nextInt(copies == 1 ? 2 : 5) == 0;
            plan.topics.add(plan.randomTopic(available ? AVAILABLE_KEYED_TOPIC : KEYED_TOPIC, 1, random));
        }
        return plan;
    }

    static boolean isAvailable(String topic) {
        return topic.equals(AVAILABLE_TOPIC) || topic.equals(AVAILABLE_KEYED_TOPIC);
    }

    static boolean isKeyed(String topic) {
        return topic.equals(KEYED_TOPIC) || topic.equals(AVAILABLE_KEYED_TOPIC);
    }

    private NewTopic randomTopic(String name, int partitions, RandomGenerator random) {
        int brokers = shape.brokers().size();
        int usual = Math.min(brokers, Math.max(copies, 3));
        int replicas = random.nextInt(4) > 0 ? usual : random.nextInt(copies, brokers + 1);
        Map<String, String> settings = new TreeMap<>();
        settings.put("segment.bytes", Integer.toString(Shape.SEGMENT_BYTES));
        settings.put(MIN_ISR, randomMinIsr(replicas, random));
        settings.put(DURABILITY, synced ? "synced" : "replicated");
        settings.put(UNCLEAN, Boolean.toString(isAvailable(name)));
        // A leader whose clock is days behind would refuse every record.
        settings.put("message.timestamp.after.max.ms", Long.toString(Long.MAX_VALUE));
        if (isKeyed(name)) {
            settings.putAll(cleanup.settings());
        }
        return new NewTopic(name, partitions, replicas, List.of(), settings);
    }

    String randomMinIsr(int replicas, RandomGenerator random) {
        return Integer.toString(random.nextInt(4) > 0 ? copies : random.nextInt(copies, replicas + 1));
    }
}
