package dev.millrace.chaos.report;

import static dev.millrace.chaos.report.ReportPage.escape;

import com.google.errorprone.annotations.FormatMethod;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;

/** One SVG chart over the run's time, with the faults as bands behind its lines. */
final class Plot {
    private static final int LEFT = 64;
    private static final int RIGHT = 16;
    private static final int TOP = 10;
    private static final int HEIGHT = 130;
    private static final int AXIS_HEIGHT = 22;
    private static final int NAMES_HEIGHT = 104;
    private static final int WIDTH_MIN = 1_040;
    private static final int WIDTH_PER_FAULT = 24;
    private static final int TICK_SPACING_MIN = 70;

    private final StringBuilder svg = new StringBuilder();
    private final Report report;
    private final int width;

    Plot(Report report) {
        this.report = report;
        this.width = Math.max(WIDTH_MIN, report.episodes().size() * WIDTH_PER_FAULT);
    }

    /** The faults' names, to stand above the charts. */
    String names() {
        for (Episode episode : report.episodes()) {
            add(
                    "<text transform='translate(%.1f %d) rotate(-90)'>%s</text>",
                    x(episode.startMs()) + 9, NAMES_HEIGHT - 2, escape(episode.fault()));
        }
        return close("Faults", NAMES_HEIGHT);
    }

    /** The scale is linear, and leaves the bursts after a stall to run off its top. */
    String throughput(Series series) {
        double[] rates = series.perSecond();
        double[] busy = Arrays.stream(rates).filter(rate -> rate > 0).sorted().toArray();
        long top = roundUp(busy.length == 0 ? 1 : 1.5 * busy[busy.length / 2]);
        frame();
        LongStream.of(0, top / 2, top).forEach(rate -> level((double) rate / top, "%,d".formatted(rate)));
        line(
                "main",
                series.stepMs(),
                Arrays.stream(rates).map(rate -> rate / top).toArray());
        return close("Records acknowledged each second", TOP + HEIGHT + AXIS_HEIGHT);
    }

    /** On a logarithmic scale, from a millisecond to 100 s. */
    String latency(Series series) {
        List<String> decades = List.of("1 ms", "10 ms", "100 ms", "1 s", "10 s", "100 s");
        int top = decades.size() - 1;
        frame();
        for (int decade = 0; decade <= top; decade++) {
            level((double) decade / top, decades.get(decade));
        }
        for (int percentile : List.of(100, 50)) {
            double[] shares = Arrays.stream(series.latencyMs(percentile))
                    .map(ms -> Math.log10(Math.max(1, ms)) / top)
                    .toArray();
            line(percentile == 50 ? "main" : "worst", series.stepMs(), shares);
        }
        return close("Latency", TOP + HEIGHT + AXIS_HEIGHT);
    }

    private void frame() {
        for (Episode episode : report.episodes()) {
            band("fault", episode.startMs(), episode.healedMs(), episode);
            band("recovery", episode.healedMs(), episode.endMs(), episode);
        }
        long tickMs = LongStream.of(5, 10, 15, 30, 60, 120, 300, 600, 1_800)
                .map(seconds -> seconds * 1_000)
                .filter(ms -> x(ms) - x(0) >= TICK_SPACING_MIN)
                .findFirst()
                .orElse(3_600_000);
        for (long ms = 0; ms <= report.lengthMs(); ms += tickMs) {
            add("<text x='%.1f' y='%d' text-anchor='middle'>%s</text>", x(ms), TOP + HEIGHT + 16, Episode.minutes(ms));
        }
        report.findings().kept().stream()
                .map(finding -> Math.round(x(finding.atMs())))
                .distinct()
                .forEach(x -> add("<path class='anomaly' d='M%d %dv%d'/>", x, TOP, HEIGHT));
    }

    private void band(String style, long fromMs, long toMs, Episode episode) {
        add(
                "<rect class='%s' x='%.1f' y='%d' width='%.1f' height='%d'><title>%s</title></rect>",
                style,
                x(fromMs),
                TOP,
                Math.max(1, x(toMs) - x(fromMs)),
                HEIGHT,
                escape(episode.fault() + ": " + episode.details()));
    }

    private void level(double share, String label) {
        add("<path class='grid' d='M%d %.1fh%d'/>", LEFT, y(share), width - LEFT - RIGHT);
        add("<text x='%d' y='%.1f' text-anchor='end'>%s</text>", LEFT - 6, y(share) + 4, label);
    }

    /** Heights are shares of the chart's. NaN breaks the line. */
    private void line(String style, long stepMs, double[] shares) {
        add("<path class='line %s' d='", style);
        for (int i = 0; i < shares.length; i++) {
            if (!Double.isNaN(shares[i])) {
                boolean starts = i == 0 || Double.isNaN(shares[i - 1]);
                add("%s%.1f %.1f%s", starts ? "M" : "L", x(i * stepMs), y(shares[i]), starts ? "h0" : "");
            }
        }
        svg.append("'/>");
    }

    private String close(String label, int height) {
        return "<svg role='img' aria-label='" + label + "' width='" + width + "' height='" + height + "'>" + svg
                + "</svg>";
    }

    private double x(long ms) {
        return LEFT + (double) ms / Math.max(1, report.lengthMs()) * (width - LEFT - RIGHT);
    }

    private static double y(double share) {
        return TOP + HEIGHT * (1 - Math.min(1, share));
    }

    /** To one significant digit. */
    private static long roundUp(double value) {
        double unit = Math.pow(10, Math.floor(Math.log10(value)));
        return Math.max(2, Math.round(Math.ceil(value / unit) * unit));
    }

    @FormatMethod
    private void add(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values));
    }
}
