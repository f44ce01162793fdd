package dev.millrace.cli;

import dev.millrace.client.Admin;
import dev.millrace.client.Millrace;
import dev.millrace.proto.v1.Topic;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code millrace topic list}. */
@Command(
        name = "list",
        header = "List the topics.",
        footerHeading = Main.EXAMPLES,
        footer = "  millrace topic list --server broker-1:9192")
final class TopicListCommand extends ClientCommand {
    @Option(names = "--internal", description = "Also the cluster's own, such as __consumer_offsets.")
    private boolean withInternal;

    TopicListCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        try (Millrace client = cluster.connect()) {
            Table table = new Table("TOPIC", "PARTITIONS", "REPLICAS");
            Admin admin = client.admin();
            for (Topic topic : (withInternal ? admin.listAllTopics() : admin.listTopics()).await()) {
                table.row(topic.getName(), topic.getPartitionCount(), topic.getReplicationFactor());
            }
            terminal.println(table.toString());
        }
    }
}
