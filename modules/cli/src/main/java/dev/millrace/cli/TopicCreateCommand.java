package dev.millrace.cli;

import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.client.TopicSpec;
import dev.millrace.proto.v1.Topic;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace topic create}. */
@Command(
        name = "create",
        header = "Create a topic.",
        description = "Returns once the topic can be used through any node.",
        footerHeading = Main.EXAMPLES,
        footer = {
            "  millrace topic create orders --partitions 6",
            "  millrace topic create clicks -r 2 --set durability=replicated"
        })
final class TopicCreateCommand extends ClientCommand {
    @Parameters(paramLabel = "TOPIC", description = "Letters, digits, dots, underscores and hyphens.")
    private String name = "";

    @Option(
            names = {"-p", "--partitions"},
            paramLabel = "COUNT",
            description = "Default: the cluster's num.partitions.")
    private @Nullable Integer partitions;

    @Option(
            names = {"-r", "--replicas", "--replication-factor"},
            paramLabel = "COUNT",
            description = "Copies of each partition. Default: the cluster's, which is 3 unless set.")
    private @Nullable Integer replicas;

    @Option(
            names = "--set",
            paramLabel = "NAME=VALUE",
            description = "A topic setting; see docs/settings.md. May be repeated.")
    private Map<String, String> settings = new LinkedHashMap<>();

    @Option(names = "--if-not-exists", description = "Succeed, and change nothing, if the name is taken.")
    private boolean mayExist;

    TopicCreateCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        TopicSpec spec = spec();
        try (Millrace client = cluster.connect()) {
            Topic topic = client.admin().createTopic(spec).await();
            terminal.println("Created " + name + ": " + TopicDescribeCommand.shape(topic) + ".");
        } catch (MillraceException.TopicExists e) {
            if (!mayExist) {
                throw e;
            }
            terminal.println(name + " exists already.");
        }
    }

    private TopicSpec spec() {
        TopicSpec spec = TopicSpec.named(name);
        for (Map.Entry<String, String> setting : settings.entrySet()) {
            spec = spec.setting(setting.getKey(), setting.getValue());
        }
        if (partitions != null) {
            Misuse.unlessWithin("--partitions", partitions, 1, Integer.MAX_VALUE);
            spec = spec.partitions(partitions);
        }
        if (replicas != null) {
            Misuse.unlessWithin("--replicas", replicas, 1, Integer.MAX_VALUE);
            spec = spec.replicationFactor(replicas);
        }
        return spec;
    }
}
