package dev.millrace.cli;

import dev.millrace.client.Millrace;
import dev.millrace.proto.v1.Broker;
import dev.millrace.proto.v1.Cluster;
import java.io.IOException;
import picocli.CommandLine.Command;

/** {@code millrace cluster describe}. */
@Command(
        name = "describe",
        header = "Show the brokers, and the health of their disks.",
        footerHeading = Main.EXAMPLES,
        footer = "  millrace cluster describe")
final class ClusterDescribeCommand extends ClientCommand {
    ClusterDescribeCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        try (Millrace client = cluster.connect()) {
            Cluster described = client.admin().describeCluster().await();
            Table table = new Table("BROKER", "ADDRESS", "STATE", "DISK");
            for (Broker broker : described.getBrokersList()) {
                table.row(
                        broker.getNodeId(),
                        broker.getGrpcAddress(),
                        broker.getLive() ? "live" : "DOWN",
                        Words.lastOf(broker.getDisk()));
            }
            String controller =
                    described.hasControllerId() ? "controller " + described.getControllerId() : "no controller";
            terminal.println("Cluster " + described.getId() + ", " + controller + "\n\n" + table);
        }
    }
}
