package dev.millrace.metadata;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.GroupPlacement;
import dev.millrace.runtime.Text;
import java.util.Optional;
import java.util.regex.Pattern;

/** What a topic may be called. The rules are Kafka's. */
public final class TopicNames {
    public static final int LENGTH_MAX = 249;

    /** The internal topic that holds groups and their offsets. */
    public static final String OFFSETS = GroupPlacement.TOPIC;

    private static final Pattern LEGAL = Pattern.compile("[a-zA-Z0-9._-]+");

    private TopicNames() {}

    /** What is wrong with the name, if anything. */
    public static Optional<Failure> check(String name) {
        if (name.isEmpty()) {
            return invalid("A topic name cannot be empty");
        }
        if (name.equals(".") || name.equals("..")) {
            return invalid("A topic cannot be named '.' or '..'");
        }
        if (name.length() > LENGTH_MAX) {
            return invalid("Topic name " + Text.quote(name) + " has " + name.length() + " characters; the limit is "
                    + LENGTH_MAX);
        }
        if (!LEGAL.matcher(name).matches()) {
            return invalid("Topic name " + Text.quote(name) + " may hold only ASCII letters, digits, '.', '_' and '-'");
        }
        return Optional.empty();
    }

    /** Whether the name is an internal topic's, or would collide with one. */
    public static boolean isInternal(String name) {
        return collisionKey(name).equals(OFFSETS);
    }

    /** Two names with the same key cannot both be in use, since metric names do not tell '.' from '_'. */
    public static String collisionKey(String name) {
        return name.replace('.', '_');
    }

    private static Optional<Failure> invalid(String message) {
        return Optional.of(ErrorCode.INVALID_TOPIC_NAME.because(message));
    }
}
