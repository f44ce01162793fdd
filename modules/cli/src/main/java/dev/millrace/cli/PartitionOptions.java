package dev.millrace.cli;

import dev.millrace.client.Admin;
import dev.millrace.client.TopicPartition;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import picocli.CommandLine.Option;

/** The options that narrow a group's command to some topics, and to some of their partitions. */
final class PartitionOptions {
    @Option(
            names = {"-t", "--topic"},
            paramLabel = "TOPIC",
            split = ",",
            description = "Only these topics.")
    Set<String> topics = new LinkedHashSet<>();

    @Option(
            names = {"-p", "--partition"},
            paramLabel = "INDEX",
            split = ",",
            description = "Only these partitions of each --topic.")
    Set<Integer> indexes = new LinkedHashSet<>();

    /** These partitions of the topic, or all that it has if there is no index. */
    static List<TopicPartition> in(String topic, Collection<Integer> indexes, Admin admin) {
        IntStream chosen = indexes.isEmpty()
                ? IntStream.range(
                        0, admin.describeTopic(topic).await().getTopic().getPartitionCount())
                : indexes.stream().mapToInt(Integer::intValue);
        return chosen.mapToObj(index -> new TopicPartition(topic, index)).toList();
    }

    void check() {
        indexes.forEach(index -> Misuse.unlessWithin("--partition", index, 0, Integer.MAX_VALUE));
        if (topics.isEmpty() && !indexes.isEmpty()) {
            throw new Misuse("--partition needs a --topic.");
        }
    }

    boolean names(TopicPartition partition) {
        return topics.contains(partition.topic()) && (indexes.isEmpty() || indexes.contains(partition.index()));
    }
}
