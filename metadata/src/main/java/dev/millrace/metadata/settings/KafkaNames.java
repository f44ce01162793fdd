package dev.millrace.metadata.settings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What is known of Kafka's broker settings, so that a {@code server.properties} carries over. */
public final class KafkaNames {
    private static final Set<String> ALL = load();
    private static final Pattern LISTENER_PREFIX = Pattern.compile("^listener\\.name\\.[^.]+\\.");
    private static final Pattern SECURITY =
            Pattern.compile("(.*\\.)?(ssl|sasl|security|authorizer|principal|delegation\\.token)\\..*"
                    + "|super\\.users|allow\\.everyone\\.if\\.no\\.acl\\.found|connections\\.max\\.reauth\\.ms"
                    + "|.*\\.policy\\.class\\.name|delete\\.topic\\.enable");
    /** The values with which a security setting asks for no protection. */
    private static final Map<String, String> OFF = Map.of(
            "security.inter.broker.protocol", "PLAINTEXT",
            "authorizer.class.name", "",
            "delete.topic.enable", "true");

    private static final Pattern SECRET = Pattern.compile("pass|sword|secret|jaas|\\.key$", Pattern.CASE_INSENSITIVE);

    private KafkaNames() {}

    public static Set<String> all() {
        return ALL;
    }

    /** Also in the form for one listener, {@code listener.name.internal.max.connections}. */
    public static boolean isKnown(String name) {
        return ALL.contains(LISTENER_PREFIX.matcher(name).replaceFirst(""));
    }

    /** Whether a node that ignored this would be more open than its operator believes. */
    public static boolean asksForProtection(String name, String value) {
        return SECURITY.matcher(name).matches() && !value.equalsIgnoreCase(OFF.get(name));
    }

    /** Whether the value must stay out of messages. */
    public static boolean isSecret(String name) {
        return SECRET.matcher(name).find();
    }

    private static Set<String> load() {
        try (InputStream in = requireNonNull(KafkaNames.class.getResourceAsStream("kafka-names.txt"))) {
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.startsWith("#"))
                    .collect(Collectors.toUnmodifiableSet());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
