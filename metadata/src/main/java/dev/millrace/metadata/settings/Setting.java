package dev.millrace.metadata.settings;

import static java.util.Objects.requireNonNull;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import org.jspecify.annotations.Nullable;

/**
 * One row of {@link Settings}.
 *
 * @param key its name on a topic if topics have it, or else on a node; values are stored under this
 * @param nodeName its name on a node, unless only topics have it
 * @param defaultValue as a user would write it, or null where {@code help} says what happens without a value
 * @param tiebreak null where each node goes by its own file; else the cluster has one value, which all files give
 */
public record Setting<T>(
        String key,
        @Nullable String nodeName,
        Scope scope,
        Syntax<T> syntax,
        @Nullable String defaultValue,
        @Nullable Tiebreak tiebreak,
        String help) {
    private static final int VALUE_LENGTH_MAX = 32_767;

    /** Where a setting can be given, besides a node's file. */
    public enum Scope {
        /** Nowhere: a node reads it as it starts. */
        START,
        /** On the running cluster. */
        CLUSTER,
        /** On the running cluster, or on one of its brokers. */
        BROKER,
        /** On the running cluster, or on one of its topics. */
        TOPIC,
        /** As {@link #TOPIC}, but it tunes a part of Kafka that has no counterpart here. */
        TOPIC_WITHOUT_EFFECT
    }

    public boolean isOnTopics() {
        return scope == Scope.TOPIC || scope == Scope.TOPIC_WITHOUT_EFFECT;
    }

    /** What it is called among a broker's settings. */
    public String brokerName() {
        return nodeName == null ? key : nodeName;
    }

    /** Only for a setting that has a default. */
    public T byDefault() {
        return syntax.read(requireNonNull(defaultValue));
    }

    /** Answers with the value in its standard spelling. A failure calls the setting {@code givenName}. */
    public Result<String> validate(String givenName, @Nullable String value) {
        if (value == null || value.length() > VALUE_LENGTH_MAX) {
            return invalid(givenName + " needs a value, of at most " + VALUE_LENGTH_MAX + " characters");
        }
        try {
            return Result.ok(syntax.spell(value));
        } catch (IllegalArgumentException e) {
            return invalid(givenName + " must be " + syntax.description() + ", not " + Text.quote(value));
        }
    }

    private static Result<String> invalid(String message) {
        return ErrorCode.INVALID_SETTING.because(message).asResult();
    }
}
