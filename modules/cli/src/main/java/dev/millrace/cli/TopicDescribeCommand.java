package dev.millrace.cli;

import static java.util.stream.Collectors.joining;

import dev.millrace.client.Admin;
import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.client.TopicPartition;
import dev.millrace.proto.v1.BrokerLogDir;
import dev.millrace.proto.v1.DescribeTopicResponse;
import dev.millrace.proto.v1.Partition;
import dev.millrace.proto.v1.Setting;
import dev.millrace.proto.v1.SettingSource;
import dev.millrace.proto.v1.Topic;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace topic describe}. */
@Command(
        name = "describe",
        header = "Show a topic's partitions, offsets, sizes and settings.",
        footerHeading = Main.EXAMPLES,
        footer = "  millrace topic describe orders --all-settings")
final class TopicDescribeCommand extends ClientCommand {
    @Parameters(paramLabel = "TOPIC", description = "The topic's name.")
    private String name = "";

    @Option(
            names = {"-a", "--all-settings"},
            description = "Also show the settings that have their default value.")
    private boolean allSettings;

    TopicDescribeCommand(Terminal terminal) {
        super(terminal);
    }

    static String shape(Topic topic) {
        return Words.count(topic.getPartitionCount(), "partition") + ", "
                + Words.count(topic.getReplicationFactor(), "replica");
    }

    @Override
    void run() throws IOException {
        try (Millrace client = cluster.connect()) {
            DescribeTopicResponse described = client.admin().describeTopic(name).await();
            Topic topic = described.getTopic();
            terminal.println(
                    name + ": " + shape(topic) + ", id " + topic.getId() + "\n\n" + partitions(client.admin(), topic));
            List<Setting> settings = described.getSettingsList().stream()
                    .filter(setting -> allSettings || setting.getSource() != SettingSource.SETTING_SOURCE_DEFAULT)
                    .toList();
            if (!settings.isEmpty()) {
                terminal.println("\n" + SettingOptions.table(settings));
            }
            warnIfOffline(topic);
        }
    }

    /** Leaders and replicas matter most when something is down, so they are shown even if offsets cannot be. */
    private Table partitions(Admin admin, Topic topic) {
        List<TopicPartition> led = topic.getPartitionsList().stream()
                .filter(Partition::hasLeader)
                .map(p -> new TopicPartition(name, p.getIndex()))
                .toList();
        Map<TopicPartition, Object> starts = new HashMap<>();
        Map<TopicPartition, Object> ends = new HashMap<>();
        Map<TopicPartition, Object> sizes = new HashMap<>();
        try {
            sizes.putAll(sizesAtLeaders(admin, topic));
            starts.putAll(admin.startOffsets(led).await());
            ends.putAll(admin.endOffsets(led).await());
        } catch (MillraceException.TimedOut e) {
            terminal.report("Offsets are left out: " + e.getMessage());
        }
        Table table = new Table("PARTITION", "LEADER", "EPOCH", "REPLICAS", "IN-SYNC", "START", "END", "SIZE");
        for (Partition partition : topic.getPartitionsList()) {
            TopicPartition key = new TopicPartition(name, partition.getIndex());
            table.row(
                    partition.getIndex(),
                    partition.hasLeader() ? partition.getLeader() : "OFFLINE",
                    partition.getLeaderEpoch(),
                    nodes(partition.getReplicasList()),
                    nodes(partition.getIsrList()),
                    starts.getOrDefault(key, Table.NONE),
                    ends.getOrDefault(key, Table.NONE),
                    sizes.getOrDefault(key, Table.NONE));
        }
        return table;
    }

    private Map<TopicPartition, String> sizesAtLeaders(Admin admin, Topic topic) {
        Map<TopicPartition, String> sizes = new HashMap<>();
        for (BrokerLogDir dir : admin.describeLogDirs(List.of(name)).await()) {
            dir.getTopicsList().stream()
                    .flatMap(held -> held.getReplicasList().stream())
                    .filter(replica -> leads(dir.getNodeId(), topic, replica.getPartition()))
                    .forEach(replica -> sizes.put(
                            new TopicPartition(name, replica.getPartition()), Words.size(replica.getSizeBytes())));
        }
        return sizes;
    }

    /** The topic may have grown since it was described. */
    private static boolean leads(int nodeId, Topic topic, int index) {
        return index < topic.getPartitionsCount()
                && topic.getPartitions(index).hasLeader()
                && topic.getPartitions(index).getLeader() == nodeId;
    }

    private void warnIfOffline(Topic topic) throws IOException {
        List<Partition> offline =
                topic.getPartitionsList().stream().filter(p -> !p.hasLeader()).toList();
        if (offline.isEmpty()) {
            return;
        }
        Partition first = offline.get(0);
        List<Integer> awaited = first.getEligibleCount() > 0 ? first.getEligibleList() : first.getReplicasList();
        terminal.println("\nOFFLINE: " + Words.count(offline.size(), "partition")
                + " cannot be written or read. Partition "
                + first.getIndex() + " waits for " + (awaited.size() == 1 ? "broker " : "brokers among ")
                + nodes(awaited)
                + ".\nTo go on without, and perhaps lose records: millrace cluster elect " + name + " --partition "
                + first.getIndex() + " --unclean");
    }

    private static String nodes(List<Integer> ids) {
        return ids.isEmpty() ? Table.NONE : ids.stream().map(String::valueOf).collect(joining(","));
    }
}
