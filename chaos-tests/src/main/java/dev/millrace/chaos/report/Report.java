package dev.millrace.chaos.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.chaos.history.History;
import dev.millrace.chaos.history.Operation.Read;
import dev.millrace.chaos.history.Operation.Write;
import dev.millrace.chaos.history.Outcome;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.zip.GZIPOutputStream;

/**
 * A finished run.
 *
 * @param plotted the senders whose throughput and latency are drawn
 * @param errorCounts by writer and error
 */
public record Report(
        String setUp,
        long lengthMs,
        Findings findings,
        List<Episode> episodes,
        List<String> notes,
        History history,
        List<String> plotted,
        Map<String, Long> errorCounts) {

    public static final String PAGE = "report.html";
    public static final String HISTORY = "history.tsv.gz";

    public String counts() {
        return String.format(
                Locale.ROOT,
                "Faults injected: %,d, in %s. Of %,d writes, %,d were acknowledged, %,d refused and %,d left unknown.",
                episodes.stream().filter(Episode::counts).count(),
                Episode.minutes(lengthMs),
                history.sentCount(),
                history.count(Outcome.SUCCEEDED),
                history.count(Outcome.FAILED),
                history.count(Outcome.UNKNOWN) + history.count(Outcome.PENDING));
    }

    public void writeTo(Path folder) throws IOException {
        Files.writeString(folder.resolve(PAGE), new ReportPage(this).toString());
        try (Writer out = new BufferedWriter(
                new OutputStreamWriter(new GZIPOutputStream(Files.newOutputStream(folder.resolve(HISTORY))), UTF_8))) {
            out.write("value\tsender\tpartition\tsent_ms\toutcome\tanswered_ms\toffset\tfirst_reader\tread_ms\n");
            for (int value = 0; value < history.sentCount(); value++) {
                out.write(row(history.write(value)));
            }
        }
    }

    private String row(Write write) {
        Optional<Read> read = history.partition(write.partition())
                .firstRead(write.offset())
                .filter(each -> each.value() == write.value());
        return write.value() + "\t" + write.sender() + "\t" + write.partition() + "\t" + write.sentMs() + "\t"
                + write.outcome() + "\t" + (write.outcome() == Outcome.PENDING ? "" : write.answeredMs()) + "\t"
                + (write.offset() < 0 ? "" : write.offset()) + "\t"
                + read.map(first -> first.reader() + "\t" + first.atMs()).orElse("\t") + "\n";
    }
}
