package dev.millrace.cli;

import dev.millrace.runtime.Text;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where {@code group seek} moves a group to, or {@code topic trim} a partition's start. */
sealed interface Destination {
    Pattern SPAN = Pattern.compile("(\\d{1,6}d)?(\\d{1,6}h)?(\\d{1,6}m)?(\\d{1,9}s)?");

    record Start() implements Destination {}

    record End() implements Destination {}

    record Offset(long offset) implements Destination {}

    record Shift(long records) implements Destination {}

    record Time(Instant time) implements Destination {}

    /** Reads {@code --to}. */
    static Destination to(String text) {
        return switch (text) {
            case "start" -> new Start();
            case "end" -> new End();
            default -> offsetOrTime(text, "--to must be start, end, an offset,");
        };
    }

    /** Reads {@code --before}. */
    static Destination before(String text) {
        return offsetOrTime(text, "--before must be an offset,");
    }

    /** Reads a span, counted back from now. */
    static Destination ago(String option, String text, Instant now) {
        Matcher span = SPAN.matcher(text);
        if (text.isEmpty() || !span.matches()) {
            throw new Misuse(option + " must be a span such as 90s, 15m, 1h30m or 7d, not " + Text.quote(text));
        }
        String days = span.group(1) == null ? "" : span.group(1);
        String iso = "P" + days + (text.equals(days) ? "" : "T" + text.substring(days.length()));
        return at(now.minus(Duration.parse(iso.toUpperCase(Locale.ROOT))));
    }

    /** A time must name its zone, since the cluster's, the shell's and the user's may all differ. */
    private static Destination offsetOrTime(String text, String rule) {
        if (text.matches("\\d{1,18}")) {
            return new Offset(Long.parseLong(text));
        }
        try {
            return at(OffsetDateTime.parse(text).toInstant());
        } catch (DateTimeException | ArithmeticException e) {
            throw new Misuse(rule + " or a time with its zone such as 2026-03-01T09:30Z or 2026-03-01T10:30+01:00, not "
                    + Text.quote(text));
        }
    }

    /** No record is stamped before 1970. */
    private static Destination at(Instant time) {
        return new Time(Instant.ofEpochMilli(Math.max(0, time.toEpochMilli())));
    }
}
