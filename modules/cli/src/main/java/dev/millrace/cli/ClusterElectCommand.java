package dev.millrace.cli;

import dev.millrace.client.Admin;
import dev.millrace.client.Millrace;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.Election;
import dev.millrace.proto.v1.ElectionResult;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace cluster elect}. */
@Command(
        name = "elect",
        header = "Elect partitions' leaders now.",
        description = "Hands each partition to its preferred replica, if that is in sync. No write is lost. "
                + "Exit code 1 means that a partition needed an election and did not get one.",
        footerHeading = Main.EXAMPLES,
        footer = {"  millrace cluster elect", "  millrace cluster elect orders --partition 2 --unclean"})
final class ClusterElectCommand extends ClientCommand {
    private static final String RISK = "An unclean election gives an offline partition to the best log that is left. "
            + "Acknowledged records that this log lacks are lost for good.";

    @Parameters(arity = "0..1", paramLabel = "TOPIC", description = "Default: every topic.")
    private @Nullable String topic;

    @Option(
            names = {"-p", "--partition"},
            paramLabel = "INDEX",
            split = ",",
            description = "Default: all.")
    private Set<Integer> indexes = new LinkedHashSet<>();

    @Option(names = "--unclean", description = RISK + " Needs --partition or --accept-data-loss.")
    private boolean unclean;

    @Option(names = "--accept-data-loss", description = "Allow --unclean in partitions that are not named one by one.")
    private boolean acceptsLoss;

    ClusterElectCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        checkOptions();
        try (Millrace client = cluster.connect()) {
            show(elect(client.admin()).stream()
                    .filter(result -> !result.getError().getReason().equals(ErrorCode.ELECTION_NOT_NEEDED.name()))
                    .toList());
        }
    }

    private void checkOptions() {
        indexes.forEach(index -> Misuse.unlessWithin("--partition", index, 0, Integer.MAX_VALUE));
        if (topic == null && !indexes.isEmpty()) {
            throw new Misuse("--partition needs a topic.");
        }
        if (unclean && indexes.isEmpty() && !acceptsLoss) {
            throw new Misuse(RISK + " Name a topic and its --partition, or give --accept-data-loss.");
        }
    }

    private List<ElectionResult> elect(Admin admin) {
        Election election = unclean ? Election.ELECTION_UNCLEAN : Election.ELECTION_PREFERRED;
        String name = topic;
        if (name == null) {
            return admin.electLeaders(election).await();
        }
        return admin.electLeaders(election, PartitionOptions.in(name, indexes, admin))
                .await();
    }

    private void show(List<ElectionResult> results) throws IOException {
        if (results.isEmpty()) {
            terminal.println(
                    "No election is needed: each partition has " + (unclean ? "a" : "its preferred") + " leader.");
            return;
        }
        Table table = new Table("TOPIC", "PARTITION", "OUTCOME");
        for (ElectionResult result : results) {
            table.row(
                    result.getTopic(),
                    result.getPartition(),
                    result.hasLeader()
                            ? "led by " + result.getLeader()
                            : result.getError().getMessage());
        }
        terminal.println(table.toString());
        long failed = results.stream().filter(ElectionResult::hasError).count();
        if (unclean && failed < results.size()) {
            terminal.println("\n" + RISK);
        }
        if (failed > 0) {
            throw new CommandFailure(failed + " of " + results.size() + " elections could not be held.");
        }
    }
}
