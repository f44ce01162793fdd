package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.LoggingEvent;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class LogLineTest {
    @Test
    void noTextCanPassForAnotherEventOrDriveATerminal() {
        LoggingEvent event = new LoggingEvent(
                "",
                new LoggerContext().getLogger("a.b.Thing"),
                Level.WARN,
                "Topic {} é",
                new IOException("one\nERROR two"),
                new Object[] {"x\ny\u001b[2J"});
        event.setInstant(Instant.EPOCH);
        event.setThreadName("node-1");

        List<String> lines = new LogLine().doLayout(event).lines().toList();

        assertThat(lines.get(0)).isEqualTo("1970-01-01T00:00:00.000Z WARN  [node-1] Thing: Topic x\\ny\\u001b[2J é");
        assertThat(lines.subList(1, lines.size())).contains("  ERROR two").allMatch(line -> line.startsWith("  "));
    }
}
