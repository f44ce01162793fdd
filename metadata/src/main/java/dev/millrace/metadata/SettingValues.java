package dev.millrace.metadata;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * The values that a setting takes.
 *
 * @param description ends the sentence "It must be ..."
 * @param reader gives the standard spelling of an allowed value; for another, nothing or a NumberFormatException
 */
record SettingValues(TopicSetting.Type type, String description, Function<String, Optional<String>> reader) {
    private static final Pattern REPLICA = Pattern.compile("\\d{1,9}:\\d{1,9}");

    static SettingValues ints(int min) {
        return ints(min, Integer.MAX_VALUE);
    }

    static SettingValues ints(int min, int max) {
        return whole(TopicSetting.Type.INT, "from " + min + " to " + max, n -> n >= min && n <= max);
    }

    static SettingValues longs(long min) {
        return whole(TopicSetting.Type.LONG, min == Long.MIN_VALUE ? "" : "of at least " + min, n -> n >= min);
    }

    static SettingValues gzipLevels() {
        return whole(TopicSetting.Type.INT, "from 1 to 9, or -1", n -> n == -1 || (n >= 1 && n <= 9));
    }

    static SettingValues ratios() {
        return new SettingValues(
                TopicSetting.Type.DOUBLE,
                "a number from 0 to 1",
                text -> Optional.of(Double.parseDouble(text))
                        .filter(n -> n >= 0 && n <= 1)
                        .map(String::valueOf));
    }

    static SettingValues booleans() {
        return new SettingValues(
                TopicSetting.Type.BOOLEAN,
                "true or false",
                text -> Optional.of(text.toLowerCase(Locale.ROOT)).filter(List.of("true", "false")::contains));
    }

    static SettingValues oneOf(String... choices) {
        return new SettingValues(
                TopicSetting.Type.STRING,
                "one of " + String.join(", ", choices),
                text -> Optional.of(text).filter(List.of(choices)::contains));
    }

    static SettingValues someOf(String... choices) {
        return list("a list of any of " + String.join(", ", choices), List.of(choices)::containsAll);
    }

    static SettingValues replicaLists() {
        return list(
                "* or a list of partition:broker",
                items -> items.equals(List.of("*")) || items.stream().allMatch(REPLICA.asMatchPredicate()));
    }

    /** The standard spelling of the text, if it is allowed. */
    Optional<String> read(String text) {
        try {
            return reader.apply(text.strip());
        } catch (NumberFormatException notANumber) {
            return Optional.empty();
        }
    }

    private static SettingValues whole(TopicSetting.Type type, String range, Predicate<Long> allowed) {
        return new SettingValues(
                type,
                ("a whole number " + range).strip(),
                text -> Optional.of(Long.parseLong(text)).filter(allowed).map(String::valueOf));
    }

    private static SettingValues list(String description, Predicate<List<String>> allowed) {
        return new SettingValues(
                TopicSetting.Type.LIST,
                description,
                text -> Optional.of(items(text)).filter(allowed).map(items -> String.join(",", items)));
    }

    private static List<String> items(String text) {
        return text.isEmpty()
                ? List.of()
                : Arrays.stream(text.split(",", -1))
                        .map(String::strip)
                        .distinct()
                        .toList();
    }
}
