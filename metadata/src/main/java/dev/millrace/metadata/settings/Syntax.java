package dev.millrace.metadata.settings;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * The values that a setting takes.
 *
 * @param description ends the sentence "It must be ..."
 * @param reader throws an {@link IllegalArgumentException} that says what to write instead
 */
public record Syntax<T>(Type type, String description, Function<String, T> reader) {
    private static final int MIB = 1 << 20;
    private static final Pattern REPLICA = Pattern.compile("\\d{1,9}:\\d{1,9}");

    /** The kinds of value, named as Kafka names them. */
    public enum Type {
        BOOLEAN,
        STRING,
        INT,
        LONG,
        DOUBLE,
        LIST
    }

    /**
     * The value that the text stands for.
     *
     * @throws IllegalArgumentException that says what to write instead
     */
    public T read(String text) {
        return reader.apply(text.strip());
    }

    /** As {@link #read}, but answers with the value's standard spelling, if it has one. */
    public String spell(String text) {
        T value = read(text);
        if (value instanceof List<?> items) {
            return items.stream().map(String::valueOf).collect(joining(","));
        }
        if (value instanceof Double number && number == number.longValue() && number > 1) {
            return Long.toString(number.longValue());
        }
        return value instanceof Number || value instanceof Boolean ? value.toString() : text.strip();
    }

    /** The distinct items of a list with commas between them. Empty ones are passed over. */
    public static List<String> items(String list) {
        return Arrays.stream(list.split(",", -1))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .distinct()
                .toList();
    }

    static Syntax<Integer> ints(int least) {
        return ints(least, Integer.MAX_VALUE);
    }

    static Syntax<Integer> ints(int least, int most) {
        return of(Type.INT, range(least, most), Integer::valueOf, n -> n >= least && n <= most);
    }

    static Syntax<Long> longs(long least) {
        String description = "a whole number" + (least == Long.MIN_VALUE ? "" : " of at least " + least);
        return of(Type.LONG, description, Long::valueOf, n -> n >= least);
    }

    static Syntax<Long> longs(long least, long most) {
        return of(Type.LONG, range(least, most), Long::valueOf, n -> n >= least && n <= most);
    }

    /** Where -1 has a meaning of its own, and 0 has none. */
    static Syntax<Integer> positiveOrMinusOne(int most) {
        return of(Type.INT, range(1, most) + ", or -1", Integer::valueOf, n -> n == -1 || (n >= 1 && n <= most));
    }

    static Syntax<Integer> mebibytes() {
        Syntax<Integer> sizes = ints(8 * MIB, 2047 * MIB);
        return new Syntax<>(Type.INT, "8 to 2047 whole MiB, in bytes", text -> {
            int bytes = sizes.read(text);
            expect(bytes % MIB == 0, "give a whole number of MiB, such as " + bytes / MIB * MIB);
            return bytes;
        });
    }

    static Syntax<Double> ratios() {
        return of(Type.DOUBLE, "a number from 0 to 1", Double::valueOf, n -> n >= 0 && n <= 1);
    }

    static Syntax<Double> doubles(long least) {
        return of(Type.DOUBLE, "a number of at least " + least, Double::valueOf, n -> n >= least);
    }

    static Syntax<Boolean> booleans() {
        return new Syntax<>(Type.BOOLEAN, "true or false", text -> {
            expect(List.of("true", "false").contains(text.toLowerCase(Locale.ROOT)), "give true or false");
            return Boolean.valueOf(text);
        });
    }

    static Syntax<String> anyText() {
        return new Syntax<>(Type.STRING, "any text", text -> text);
    }

    static Syntax<String> oneOf(String... choices) {
        return of(Type.STRING, "one of " + String.join(", ", choices), text -> text, List.of(choices)::contains);
    }

    static Syntax<List<String>> someOf(String... choices) {
        String description = "a list of any of " + String.join(", ", choices);
        return of(Type.LIST, description, Syntax::items, List.of(choices)::containsAll);
    }

    static Syntax<List<String>> replicaLists() {
        return of(
                Type.LIST,
                "* or a list of partition:broker",
                Syntax::items,
                items -> items.equals(List.of("*")) || items.stream().allMatch(REPLICA.asMatchPredicate()));
    }

    static void expect(boolean condition, String cure) {
        if (!condition) {
            throw new IllegalArgumentException(cure);
        }
    }

    private static String range(long least, long most) {
        return "a whole number from " + least + " to " + most;
    }

    private static <T> Syntax<T> of(Type type, String description, Function<String, T> parser, Predicate<T> allowed) {
        String cure = "give " + description;
        return new Syntax<>(type, description, text -> {
            try {
                T value = parser.apply(text);
                expect(allowed.test(value), cure);
                return value;
            } catch (NumberFormatException e) {
                throw new IllegalArgumentException(cure, e);
            }
        });
    }
}
