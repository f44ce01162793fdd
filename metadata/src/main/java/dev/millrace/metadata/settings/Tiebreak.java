package dev.millrace.metadata.settings;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.util.function.BinaryOperator;

/**
 * Which value the cluster takes where its nodes' files give different ones.
 *
 * @param winner names that value, for people
 * @param pick takes two valid values, the lower node id's first
 */
public record Tiebreak(String winner, BinaryOperator<String> pick) {
    static final Tiebreak HIGHEST = new Tiebreak("the highest", BinaryOperator.maxBy(comparing(BigDecimal::new)));

    /** For a limit that a negative value lifts. */
    static final Tiebreak ROOMIEST = new Tiebreak(
            "no limit, or else the highest",
            (one, other) -> one.startsWith("-") ? one : other.startsWith("-") ? other : HIGHEST.pick.apply(one, other));

    /** For a list of things that remove data. */
    static final Tiebreak COMMON = new Tiebreak(
            "only what all of them list",
            (one, other) -> Syntax.items(one).stream()
                    .filter(Syntax.items(other)::contains)
                    .collect(joining(",")));

    /** Where no value is safer than another. */
    static final Tiebreak FIRST_NODE = new Tiebreak("the lowest node id's", (one, other) -> one);

    /** For a setting with two values. */
    static Tiebreak favouring(String safe) {
        return new Tiebreak(safe, (one, other) -> one.equals(safe) ? one : other);
    }
}
