package dev.millrace.metadata;

import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;

/** Finds what a mistyped name was meant to be. */
public final class NearestName {
    /** Longer text is no typing slip, and is not worth the quadratic comparison. */
    private static final int LENGTH_MAX = 200;

    private NearestName() {}

    /** The known name that the fewest edits reach, unless more than half of the text would have to change. */
    public static Optional<String> to(String text, Collection<String> known) {
        if (text.length() > LENGTH_MAX) {
            return Optional.empty();
        }
        return known.stream()
                .min(Comparator.<String>comparingInt(name -> edits(text, name)).thenComparing(name -> name))
                .filter(name -> edits(text, name) <= Math.max(2, text.length() / 2));
    }

    /** {@code "; did you mean x?"}, to end a message with, or nothing if no name is near. */
    public static String hint(String text, Collection<String> known) {
        return to(text, known).map(name -> "; did you mean " + name + "?").orElse("");
    }

    /** The Levenshtein distance, one row at a time. */
    private static int edits(String from, String to) {
        int[] row = new int[to.length() + 1];
        for (int j = 0; j < row.length; j++) {
            row[j] = j;
        }
        for (int i = 1; i <= from.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j < row.length; j++) {
                int replaced = diagonal + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[to.length()];
    }
}
