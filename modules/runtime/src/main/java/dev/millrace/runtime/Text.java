package dev.millrace.runtime;

/** Makes text from outside safe to show in a message or a log line. */
public final class Text {
    private static final int SHOWN_CODE_POINTS_MAX = 256;

    private Text() {}

    /** The text in single quotes, on one line, with invisible characters escaped, and cut short if it is long. */
    public static String quote(String text) {
        StringBuilder quoted = new StringBuilder("'");
        text.codePoints().limit(SHOWN_CODE_POINTS_MAX).forEach(codePoint -> quoted.append(escape(codePoint)));
        quoted.append('\'');
        int length = text.codePointCount(0, text.length());
        return length > SHOWN_CODE_POINTS_MAX ? quoted + "... (" + length + " characters)" : quoted.toString();
    }

    private static String escape(int codePoint) {
        return switch (codePoint) {
            case '\n' -> "\\n";
            case '\r' -> "\\r";
            case '\t' -> "\\t";
            case '\\' -> "\\\\";
            case '\'' -> "\\'";
            default -> isInvisible(codePoint) ? String.format("\\u%04x", codePoint) : Character.toString(codePoint);
        };
    }

    private static boolean isInvisible(int codePoint) {
        return switch (Character.getType(codePoint)) {
            case Character.CONTROL,
                    Character.FORMAT,
                    Character.SURROGATE,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR -> true;
            default -> false;
        };
    }
}
