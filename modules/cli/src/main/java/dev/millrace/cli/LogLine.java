package dev.millrace.cli;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.LayoutBase;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.Locale;

/** Lays out a log event as one line, and a stack trace as indented ones, so that no text can pass for another event. */
final class LogLine extends LayoutBase<ILoggingEvent> {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSX", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    @Override
    public String doLayout(ILoggingEvent event) {
        String logger = event.getLoggerName();
        StringBuilder text = new StringBuilder(TIME.format(event.getInstant()))
                .append(String.format(" %-5s [%s] ", event.getLevel(), event.getThreadName()))
                .append(logger.substring(logger.lastIndexOf('.') + 1))
                .append(": ")
                .append(escape(String.valueOf(event.getFormattedMessage())))
                .append('\n');
        if (event.getThrowableProxy() != null) {
            ThrowableProxyUtil.asString(event.getThrowableProxy())
                    .lines()
                    .forEach(line -> text.append("  ")
                            .append(escape(line.replace("\t", "  ")))
                            .append('\n'));
        }
        return text.toString();
    }

    /** Spells out the characters that would break the line, or that a terminal would obey. */
    static String escape(String text) {
        StringBuilder escaped = new StringBuilder();
        int copied = 0;
        for (int index = 0; index < text.length(); index++) {
            char c = text.charAt(index);
            if (isUnsafe(c)) {
                escaped.append(text, copied, index)
                        .append(c == '\n' ? "\\n" : "\\u" + HexFormat.of().toHexDigits(c));
                copied = index + 1;
            }
        }
        return copied == 0 ? text : escaped.append(text, copied, text.length()).toString();
    }

    private static boolean isUnsafe(char c) {
        if (c >= ' ' && c <= '~') {
            return false;
        }
        return switch (Character.getType(c)) {
            case Character.CONTROL, Character.FORMAT, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR -> true;
            default -> false;
        };
    }
}
