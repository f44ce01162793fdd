package dev.millrace.server.settings;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.TopicSetting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Keeps the tables of docs/settings.md equal to those in the code. With {@code -Dmillrace.docs.write}, rewrites them. */
class SettingsPageTest {
    private static final Path PAGE = Path.of(System.getProperty("millrace.home"), "docs", "settings.md");
    private static final String END_OF_PROSE = " -->\n";

    @Test
    void thePageIsCurrent() throws IOException {
        String page = Files.readString(PAGE);
        String current =
                page.substring(0, page.indexOf(END_OF_PROSE) + END_OF_PROSE.length()) + nodeTable() + topicTables();
        if (System.getProperty("millrace.docs.write") != null) {
            Files.writeString(PAGE, current);
        }
        assertThat(Files.readString(PAGE))
                .as("docs/settings.md, which names the command that updates it")
                .isEqualTo(current);
    }

    private static String nodeTable() {
        return "\n## Node settings\n\n| Name | Default | Meaning |\n|---|---|---|\n"
                + Settings.ALL.stream()
                        .map(s -> row(code(s.name()), code(s.defaultValue()), s.help()))
                        .collect(joining());
    }

    private static String topicTables() {
        return """

                ## Topic settings

                A topic is given these when it is created. The node setting gives the default for every topic. The active
                controller's values count, so give every controller the same.
                """
                + topicTable("In effect", TopicSetting.Effect.IN_EFFECT)
                + topicTable("Checked, stored and described, but without effect", TopicSetting.Effect.STORED)
                + topicTable("Accepted for Kafka's sake, with no counterpart here", TopicSetting.Effect.IGNORED);
    }

    private static String topicTable(String heading, TopicSetting.Effect effect) {
        return "\n### " + heading
                + "\n\n| On a topic | On a node | Default | Values | Meaning |\n|---|---|---|---|---|\n"
                + Arrays.stream(TopicSetting.values())
                        .filter(s -> s.effect() == effect)
                        .map(s -> row(
                                code(s.topicName()),
                                code(s.nodeName()),
                                code(s.defaultValue()),
                                s.allowedValues(),
                                s.help()))
                        .collect(joining());
    }

    private static String row(String... cells) {
        return "| " + String.join(" | ", cells) + " |\n";
    }

    private static String code(String text) {
        return text == null || text.isEmpty() ? "" : "`" + text + "`";
    }
}
