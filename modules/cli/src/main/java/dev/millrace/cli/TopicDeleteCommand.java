package dev.millrace.cli;

import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.runtime.Text;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace topic delete}. */
@Command(
        name = "delete",
        header = "Delete a topic and its records.",
        description = "It cannot be undone. The name can be used again at once.",
        footerHeading = Main.EXAMPLES,
        footer = "  millrace topic delete orders")
final class TopicDeleteCommand extends ClientCommand {
    @Parameters(paramLabel = "TOPIC", description = "The topic's name.")
    private String name = "";

    @Option(names = "--if-exists", description = "Succeed if there is no such topic.")
    private boolean mayBeAbsent;

    TopicDeleteCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        try (Millrace client = cluster.connect()) {
            client.admin().deleteTopic(name).await();
            terminal.println("Deleted " + name + ".");
        } catch (MillraceException.UnknownTopic e) {
            if (!mayBeAbsent) {
                throw e;
            }
            terminal.println("There is no topic " + Text.quote(name) + ".");
        }
    }
}
