package dev.millrace.cli;

import dev.millrace.client.Millrace;
import dev.millrace.proto.v1.DescribeGroupResponse;
import dev.millrace.proto.v1.GroupMember;
import dev.millrace.proto.v1.GroupSubscription;
import dev.millrace.proto.v1.GroupSummary;
import dev.millrace.proto.v1.PartitionLag;
import dev.millrace.runtime.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code millrace group describe}. */
@Command(
        name = "describe",
        header = "Show a group's members, offsets and lag.",
        description =
                "LAG counts the records from the group's offset to the end. BEHIND is the age of the first of them.",
        footerHeading = Main.EXAMPLES,
        footer = "  millrace group describe billing")
final class GroupDescribeCommand extends ClientCommand {
    @Parameters(paramLabel = "GROUP", description = "The group's name.")
    private String name = "";

    GroupDescribeCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        try (Millrace client = cluster.connect()) {
            DescribeGroupResponse group = client.admin().describeGroup(name).await();
            terminal.println(headline(group));
            if (group.getMembersCount() > 0) {
                terminal.println("\n" + members(group.getMembersList()));
            }
            if (group.getPartitionsCount() > 0) {
                terminal.println(
                        "\n" + partitions(group.getPartitionsList()) + "\n\n" + total(group.getPartitionsList()));
            }
            warnOfUnknownLag(group.getPartitionsList());
        }
    }

    private String headline(DescribeGroupResponse group) {
        GroupSummary summary = group.getSummary();
        String rules = summary.getMemberCount() == 0
                ? ""
                : ", " + Words.count(summary.getMemberCount(), "member") + ", " + Words.lastOf(summary.getProtocol())
                        + " protocol, assignor " + Text.quote(group.getAssignor()) + ", epoch " + group.getEpoch();
        return "Group " + Text.quote(name) + ": " + Words.lastOf(summary.getState()) + rules + ", coordinated by node "
                + group.getCoordinator();
    }

    private static Table members(List<GroupMember> members) {
        Table table = new Table("MEMBER", "INSTANCE", "CLIENT", "HOST", "PARTITIONS", "SUBSCRIPTION");
        for (GroupMember member : members) {
            table.row(
                    member.getMemberId(),
                    orNone(member.getInstanceId()),
                    orNone(member.getClientId()),
                    orNone(member.getClientHost()),
                    member.getAssignmentCount(),
                    orNone(subscription(member.getSubscription())));
        }
        return table;
    }

    private static String subscription(GroupSubscription subscription) {
        List<String> parts = new ArrayList<>(subscription.getTopicsList());
        if (!subscription.getPattern().isEmpty()) {
            parts.add("/" + subscription.getPattern() + "/");
        }
        return String.join(",", parts);
    }

    private static Table partitions(List<PartitionLag> partitions) {
        Table table = new Table("TOPIC", "PARTITION", "OFFSET", "END", "LAG", "BEHIND", "MEMBER");
        for (PartitionLag partition : partitions) {
            table.row(
                    partition.getTopic(),
                    partition.getPartition(),
                    partition.hasOffset() ? partition.getOffset() : Table.NONE,
                    partition.hasEnd() ? partition.getEnd() : Table.NONE,
                    partition.hasLagRecords() ? partition.getLagRecords() : Table.NONE,
                    partition.hasLagMs() ? Words.span(partition.getLagMs()) : Table.NONE,
                    orNone(partition.getMemberId()));
        }
        return table;
    }

    private static String total(List<PartitionLag> partitions) {
        long records =
                partitions.stream().mapToLong(PartitionLag::getLagRecords).sum();
        long oldestMs =
                partitions.stream().mapToLong(PartitionLag::getLagMs).max().orElse(0);
        long unknown = partitions.stream().filter(each -> !each.hasLagRecords()).count();
        return "Lag: " + Words.count(records, "record")
                + (records > 0 ? ", the oldest " + Words.span(oldestMs) + " old" : "")
                + (unknown > 0 ? ", not counting " + Words.count(unknown, "partition") : "") + ".";
    }

    private void warnOfUnknownLag(List<PartitionLag> partitions) {
        List<PartitionLag> failed =
                partitions.stream().filter(PartitionLag::hasError).toList();
        if (!failed.isEmpty()) {
            PartitionLag first = failed.get(0);
            terminal.report(Words.count(failed.size(), "partition") + " could not be asked. " + first.getTopic() + "-"
                    + first.getPartition() + ": " + first.getError().getMessage());
        }
    }

    private static String orNone(String text) {
        return text.isEmpty() ? Table.NONE : text;
    }
}
