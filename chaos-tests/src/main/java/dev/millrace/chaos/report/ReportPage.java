package dev.millrace.chaos.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import com.google.common.html.HtmlEscapers;
import com.google.common.io.Resources;
import dev.millrace.chaos.report.Findings.Finding;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A report as one HTML page, with no script, that loads nothing. */
final class ReportPage {
    private final StringBuilder html = new StringBuilder();
    private final Report report;

    ReportPage(Report report) {
        this.report = report;
        Verdict verdict = report.findings().verdict();
        html.append("""
                <!doctype html><html lang="en"><meta charset="utf-8">
                <meta name="viewport" content="width=device-width, initial-scale=1">
                <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
                """);
        element("title", "Millrace chaos: " + verdict);
        html.append("<style>")
                .append(style())
                .append("</style><header class='")
                .append(verdict)
                .append("'>");
        element("h1", verdict + ": " + report.findings().summary());
        element("p", report.counts());
        element("p", report.setUp() + ".");
        report.notes().forEach(note -> element("p", note));
        html.append("</header>\n");
        anomalies();
        timeline();
        faultsByKind();
        everyFault();
        errors();
    }

    static String escape(String text) {
        return HtmlEscapers.htmlEscaper().escape(text);
    }

    @Override
    public String toString() {
        return html.toString();
    }

    private void anomalies() {
        List<Finding> kept = report.findings().kept();
        long count = report.findings().count();
        if (count > 0) {
            element(
                    "h2",
                    count > kept.size() ? "The first " + kept.size() + " of " + count + " anomalies" : "Anomalies");
        }
        for (Finding finding : kept) {
            element("h3", Episode.minutes(finding.atMs()) + " " + finding.title());
            element("pre", String.join("\n", finding.evidence()));
        }
    }

    private void timeline() {
        element("h2", "Timeline");
        html.append("""
                <p class="legend"><i class="fault"></i>fault <i class="recovery"></i>recovery
                <i class="main"></i>throughput, median latency <i class="worst"></i>worst latency
                <i class="anomaly"></i>anomaly noticed</p><div class="wide">""");
        html.append(new Plot(report).names());
        for (String sender : report.plotted()) {
            Series series = Series.of(report.history(), sender, report.lengthMs());
            element("h3", sender + " producer: records acknowledged each second");
            html.append(new Plot(report).throughput(series));
            element("h3", sender + " producer: time to acknowledgement");
            html.append(new Plot(report).latency(series));
        }
        html.append("</div>\n");
    }

    private void faultsByKind() {
        element("h2", "Faults by kind");
        element(
                "p",
                "The worst of each. A stall is the longest that some partition acknowledged none of a producer's writes. "
                        + "Recovery runs from the healing until every client has got through and the cluster is whole.");
        List<List<String>> rows = new ArrayList<>();
        report.episodes().stream()
                .filter(Episode::counts)
                .collect(groupingBy(Episode::fault, TreeMap::new, toList()))
                .forEach((fault, episodes) -> {
                    List<String> row = new ArrayList<>(List.of(fault, Integer.toString(episodes.size())));
                    report.plotted().forEach(sender -> row.add(worstStall(episodes, sender)));
                    row.add(episodes.stream()
                            .max(comparingLong(each -> each.endMs() - each.healedMs()))
                            .orElseThrow()
                            .recovery());
                    rows.add(row);
                });
        table(headings(List.of("Fault", "Times"), List.of("Recovery")), rows);
    }

    private void everyFault() {
        element("h2", "Every fault");
        List<List<String>> rows = new ArrayList<>();
        for (Episode episode : report.episodes()) {
            List<String> row = new ArrayList<>(List.of(
                    Episode.minutes(episode.startMs()),
                    episode.fault(),
                    Episode.seconds(episode.healedMs() - episode.startMs())));
            report.plotted().forEach(sender -> row.add(worstStall(List.of(episode), sender)));
            row.addAll(List.of(episode.recovery(), episode.details()));
            rows.add(row);
        }
        table(headings(List.of("Time", "Fault", "Lasted"), List.of("Recovery", "Details")), rows);
    }

    private void errors() {
        if (!report.errorCounts().isEmpty()) {
            element("h2", "Errors that writers were given");
            table(
                    List.of("Writer and error", "Writes"),
                    report.errorCounts().entrySet().stream()
                            .map(error -> List.of(error.getKey(), String.format(Locale.ROOT, "%,d", error.getValue())))
                            .toList());
        }
    }

    private List<String> headings(List<String> before, List<String> after) {
        return Stream.of(
                        before,
                        report.plotted().stream()
                                .map(sender -> sender + " stall")
                                .toList(),
                        after)
                .flatMap(List::stream)
                .toList();
    }

    private static String worstStall(List<Episode> episodes, String sender) {
        return Episode.seconds(episodes.stream()
                .mapToLong(episode -> episode.stallsMs().getOrDefault(sender, 0L))
                .max()
                .orElse(0));
    }

    private void table(List<String> headings, List<List<String>> rows) {
        html.append("<div class='wide'><table><tr>");
        headings.forEach(heading -> element("th", heading));
        for (List<String> row : rows) {
            html.append("\n<tr>");
            row.forEach(cell -> element("td", cell));
        }
        html.append("</table></div>\n");
    }

    private void element(String tag, String text) {
        html.append('<')
                .append(tag)
                .append('>')
                .append(escape(text))
                .append("</")
                .append(tag)
                .append('>');
    }

    private static String style() {
        try {
            return Resources.toString(Resources.getResource(ReportPage.class, "report.css"), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
