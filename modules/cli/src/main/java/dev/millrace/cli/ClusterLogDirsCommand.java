package dev.millrace.cli;

import dev.millrace.client.Admin;
import dev.millrace.client.Millrace;
import dev.millrace.proto.v1.BrokerLogDir;
import dev.millrace.proto.v1.ReplicaSize;
import dev.millrace.proto.v1.TopicReplicas;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code millrace cluster log-dirs}. */
@Command(
        name = "log-dirs",
        header = "Show how much each broker stores, and how much room it has left.",
        description = "Exit code 1 means that a broker did not answer. The others are shown all the same.",
        footerHeading = Main.EXAMPLES,
        footer = {"  millrace cluster log-dirs", "  millrace cluster log-dirs --topic orders --bytes"})
final class ClusterLogDirsCommand extends ClientCommand {
    private record Replica(String topic, int broker, ReplicaSize size) {}

    @Option(
            names = {"-t", "--topic"},
            paramLabel = "TOPIC",
            split = ",",
            description = "Also list each replica of these topics.")
    private Set<String> topics = new LinkedHashSet<>();

    @Option(names = "--all-topics", description = "Also list each replica of every topic.")
    private boolean allTopics;

    @Option(names = "--bytes", description = "Give sizes as plain numbers of bytes.")
    private boolean inBytes;

    ClusterLogDirsCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        try (Millrace client = cluster.connect()) {
            Admin admin = client.admin();
            List<BrokerLogDir> dirs = (allTopics ? admin.describeLogDirs() : admin.describeLogDirs(topics)).await();
            terminal.println(brokers(dirs) + (allTopics || !topics.isEmpty() ? "\n\n" + replicas(dirs) : ""));
            List<String> silences = dirs.stream()
                    .filter(BrokerLogDir::hasError)
                    .map(dir -> dir.getError().getMessage())
                    .toList();
            if (!silences.isEmpty()) {
                throw new CommandFailure("Some sizes are missing: " + String.join("; ", silences) + ".");
            }
        }
    }

    private Table brokers(List<BrokerLogDir> dirs) {
        Table table = new Table("BROKER", "DISK", "REPLICAS", "SIZE", "FREE", "CAPACITY", "PATH");
        for (BrokerLogDir dir : dirs) {
            if (dir.hasError()) {
                table.row(dir.getNodeId(), "UNKNOWN", Table.NONE, Table.NONE, Table.NONE, Table.NONE, Table.NONE);
            } else {
                table.row(
                        dir.getNodeId(),
                        Words.lastOf(dir.getDisk()),
                        dir.getReplicaCount(),
                        size(dir.getReplicaBytes()),
                        size(dir.getUsableBytes()),
                        dir.hasTotalBytes() ? size(dir.getTotalBytes()) : Table.NONE,
                        dir.getPath());
            }
        }
        return table;
    }

    private Table replicas(List<BrokerLogDir> dirs) {
        List<Replica> replicas = new ArrayList<>();
        for (BrokerLogDir dir : dirs) {
            for (TopicReplicas topic : dir.getTopicsList()) {
                topic.getReplicasList()
                        .forEach(size -> replicas.add(new Replica(topic.getTopic(), dir.getNodeId(), size)));
            }
        }
        replicas.sort(Comparator.comparing(Replica::topic)
                .thenComparingInt(replica -> replica.size().getPartition()));
        Table table = new Table("TOPIC", "PARTITION", "BROKER", "SIZE", "START", "END");
        for (Replica replica : replicas) {
            ReplicaSize held = replica.size();
            table.row(
                    replica.topic(),
                    held.getPartition(),
                    replica.broker(),
                    size(held.getSizeBytes()),
                    held.getLogStart(),
                    held.getLogEnd());
        }
        return table;
    }

    private String size(long bytes) {
        return inBytes ? Long.toString(bytes) : Words.size(bytes);
    }
}
