package dev.millrace.cli;

import java.time.Duration;
import java.util.Locale;

/** Numbers and names as people read them, the same in every locale. */
final class Words {
    private Words() {}

    /** "1 member", "2 members". */
    static String count(long count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }

    /** "stable" for {@code GROUP_STATE_STABLE}. */
    static String lastOf(Enum<?> constant) {
        String name = constant.name();
        return name.substring(name.lastIndexOf('_') + 1).toLowerCase(Locale.ROOT);
    }

    /** With no space, so that it stays one column: 812B, 1.5KiB, 20.0GiB. */
    static String size(long bytes) {
        int power = (Long.SIZE - 1 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10;
        return power == 0
                ? bytes + "B"
                : format("%.1f%ciB", bytes / (double) (1L << (10 * power)), "KMGTPE".charAt(power - 1));
    }

    /** With no space, so that it stays one column: 0.4s, 12m05s, 3h20m, 9d04h. */
    static String span(long ms) {
        Duration span = Duration.ofMillis(ms);
        if (span.toDays() > 0) {
            return format("%dd%02dh", span.toDays(), span.toHoursPart());
        } else if (span.toHours() > 0) {
            return format("%dh%02dm", span.toHours(), span.toMinutesPart());
        } else if (span.toMinutes() > 0) {
            return format("%dm%02ds", span.toMinutes(), span.toSecondsPart());
        }
        return format("%d.%ds", span.toSeconds(), span.toMillisPart() / 100);
    }

    @SuppressWarnings("AnnotateFormatMethod") // the annotation is not on the class path
    static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }
}
