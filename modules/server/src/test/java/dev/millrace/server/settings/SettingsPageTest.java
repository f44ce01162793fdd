package dev.millrace.server.settings;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.settings.Setting.Scope;
import dev.millrace.metadata.settings.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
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
        return """

                ## Node settings

                "Live" says where a setting can be changed with no restart: on the `cluster`, or there and on one `broker`.
                A setting with an entry under "If files differ" has one value for the whole cluster.

                | Name | Type | Default | Values | Live | If files differ | Meaning |
                |---|---|---|---|---|---|---|
                """
                + Settings.ALL.stream()
                        .filter(s -> !s.isOnTopics())
                        .map(s -> row(
                                code(s.key()),
                                word(s.syntax().type()),
                                code(s.defaultValue()),
                                s.syntax().description(),
                                s.scope() == Scope.START ? "" : word(s.scope()),
                                s.tiebreak() == null ? "" : s.tiebreak().winner(),
                                s.help()))
                        .collect(joining());
    }

    private static String topicTables() {
        return "\n## Topic settings\n\nAll of these are live, on a topic and on the cluster.\n"
                + topicTable("In effect", Scope.TOPIC)
                + topicTable("Accepted for Kafka's sake, with no counterpart here", Scope.TOPIC_WITHOUT_EFFECT);
    }

    private static String topicTable(String heading, Scope scope) {
        return "\n### " + heading
                + "\n\n| On a topic | On a node | Type | Default | Values | If files differ | Meaning |\n"
                + "|---|---|---|---|---|---|---|\n"
                + Settings.ALL.stream()
                        .filter(s -> s.scope() == scope)
                        .map(s -> row(
                                code(s.key()),
                                code(s.nodeName()),
                                word(s.syntax().type()),
                                code(s.defaultValue()),
                                s.syntax().description(),
                                s.tiebreak() == null ? "" : s.tiebreak().winner(),
                                s.help()))
                        .collect(joining());
    }

    private static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    private static String row(String... cells) {
        return "| " + String.join(" | ", cells) + " |\n";
    }

    private static String code(String text) {
        return text == null || text.isEmpty() ? "" : "`" + text + "`";
    }
}
