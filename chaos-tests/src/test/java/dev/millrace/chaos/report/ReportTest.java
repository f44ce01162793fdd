package dev.millrace.chaos.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.chaos.history.History;
import dev.millrace.chaos.history.Partition;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportTest {
    private static final String HOSTILE = "<script>'\"&";

    private final Findings findings = new Findings(() -> 0);
    private final History history = new History(() -> 0, findings::add);

    @Test
    void onlyARunThatMadeEveryCheckPasses() {
        assertThat(findings.verdict()).isEqualTo(Verdict.INCONCLUSIVE);
        findings.audited();
        assertThat(findings.verdict()).isEqualTo(Verdict.PASSED);
        findings.unproven("the canary survived");
        assertThat(findings.verdict()).isEqualTo(Verdict.INCONCLUSIVE);
        findings.interrupted();
        assertThat(findings.verdict()).isEqualTo(Verdict.INTERRUPTED);
    }

    @Test
    void anAnomalyFailsARunWhateverElseHappened() {
        findings.audited();
        findings.interrupted();
        history.succeeded(history.partition("t-0").orderedSender("SDK").send(), 0);
        history.finish();
        assertThat(findings.verdict().exitCode()).isEqualTo(1);
        assertThat(findings.summary()).contains("t-0: an acknowledged record was still unread");
    }

    @Test
    void thePageEscapesAllTextAndLoadsNothing(@TempDir Path folder) throws IOException {
        findings.add(HOSTILE, List.of(HOSTILE));
        Episode episode = new Episode(HOSTILE, HOSTILE, true, 1, 2, 3, true, Map.of(HOSTILE, 1L));
        new Report(
                        HOSTILE,
                        10,
                        findings,
                        List.of(episode),
                        List.of(HOSTILE),
                        history,
                        List.of(HOSTILE),
                        Map.of(HOSTILE, 1L))
                .writeTo(folder);

        assertThat(Files.readString(folder.resolve(Report.PAGE)))
                .contains("FAILED", "&lt;script&gt;&#39;&quot;&amp;")
                .doesNotContain("<script", "src=", "href=", "url(", "NaN");
    }

    @Test
    void theHistoryHasARowForEachWrite(@TempDir Path folder) throws IOException {
        Partition partition = history.partition("t-0");
        history.succeeded(partition.orderedSender("SDK").send(), 0);
        history.failed(partition.unorderedSender("gRPC").send());
        partition.cursor("reader").read(0, 0);
        new Report("", 10, findings, List.of(), List.of(), history, List.of("SDK"), Map.of()).writeTo(folder);

        try (InputStream in = new GZIPInputStream(Files.newInputStream(folder.resolve(Report.HISTORY)))) {
            assertThat(new String(in.readAllBytes(), UTF_8).lines().skip(1))
                    .containsExactly("0\tSDK\tt-0\t0\tSUCCEEDED\t0\t0\treader\t0", "1\tgRPC\tt-0\t0\tFAILED\t0\t\t\t");
        }
    }
}
