package dev.millrace.cli;

import dev.millrace.client.Millrace;
import java.io.IOException;
import picocli.CommandLine.Command;

/** {@code millrace topic list}. */
@Command(
        name = "list",
        header = "List the topics.",
        footerHeading = Main.EXAMPLES,
        footer = "  millrace topic list --server broker-1:9192")
final class TopicListCommand extends ClientCommand {
    TopicListCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        try (Millrace client = cluster.connect()) {
            Table table = new Table("TOPIC", "PARTITIONS", "REPLICAS");
            client.admin()
                    .listTopics().await()
                    .forEach(topic ->
                            table.row(topic.getName(), topic.getPartitionCount(), topic.getReplicationFactor()));
            terminal.println(table.toString());
        }
    }
}
