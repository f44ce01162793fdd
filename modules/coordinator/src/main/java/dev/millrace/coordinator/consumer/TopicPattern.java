package dev.millrace.coordinator.consumer;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.TopicNames;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.runtime.Text;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Optional;
import java.util.Set;

/** A regular expression, and the topics whose whole names it has been found to match. */
final class TopicPattern {
    static final int LENGTH_MAX = 4_096;
    static final int INSTRUCTIONS_MAX = 5_000;

    /** RE2/J writes repetitions out before their size can be asked, so nested ones are weighed first. */
    private static final long ESTIMATE_MAX = 100_000;

    private static final Pattern REPETITION = Pattern.compile("(\\)|\\\\E)?\\{(?:\\d+,)?(\\d+),?\\}");

    /** No topic name needs these, and RE2/J can take seconds over their classes and their case folding. */
    private static final Pattern BEYOND_ASCII = Pattern.compile("[^\\x00-\\x7f]|\\\\(x\\{|p|P)");

    private final Pattern pattern;
    private final Set<String> matches = new HashSet<>();
    private final Deque<Iterator<String>> untried = new ArrayDeque<>();

    /** The expression must have passed {@link #whyInvalid}. */
    TopicPattern(String expression) {
        pattern = Pattern.compile(expression);
    }

    static Optional<Failure> whyInvalid(String expression) {
        return flawOf(expression)
                .map(flaw -> ErrorCode.INVALID_PATTERN.because("the pattern " + Text.quote(expression) + " " + flaw));
    }

    Set<String> matches() {
        return matches;
    }

    /** Queues names for {@link #tryNext}. The collection must not change. */
    void consider(Collection<String> names) {
        if (!names.isEmpty()) {
            untried.add(names.iterator());
        }
    }

    boolean isResolved() {
        return untried.isEmpty();
    }

    /** Tries one queued name, and returns the most steps that this can have taken. */
    long tryNext(MetadataImage image) {
        String name = untried.element().next();
        if (!untried.element().hasNext()) {
            untried.remove();
        }
        if (image.topic(name) != null && !TopicNames.isInternal(name) && pattern.matches(name)) {
            matches.add(name);
        }
        return (long) name.length() * pattern.programSize();
    }

    private static Optional<String> flawOf(String expression) {
        if (expression.length() > LENGTH_MAX) {
            return Optional.of("is longer than " + LENGTH_MAX + " characters");
        }
        if (BEYOND_ASCII.matcher(expression).find()) {
            return Optional.of(
                    "must be in ASCII, as topic names are; use [a-zA-Z] or \\w in place of \\p and \\x{...}");
        }
        try {
            return estimate(expression) > ESTIMATE_MAX
                            || Pattern.compile(expression).programSize() > INSTRUCTIONS_MAX
                    ? Optional.of("is too complex; use + or * in place of counted repetitions")
                    : Optional.empty();
        } catch (PatternSyntaxException e) {
            return Optional.of("is not in RE2's syntax: " + e.getDescription());
        }
    }

    /** In proportion to the compiled size at worst, as if every repeated group held the whole expression. */
    private static double estimate(String expression) {
        double size = expression.length();
        double copies = 1;
        for (Matcher repetition = REPETITION.matcher(expression); repetition.find(); ) {
            double count = Math.max(1, Double.parseDouble(repetition.group(2)));
            if (repetition.group(1) == null) {
                size += count;
            } else {
                copies *= count;
            }
        }
        return size * copies;
    }
}
