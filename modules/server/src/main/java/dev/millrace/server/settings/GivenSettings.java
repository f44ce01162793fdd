package dev.millrace.server.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Settings as a user gave them, not yet checked. A source that is added later overrides the earlier ones. */
public final class GivenSettings {
    private static final String PREFIX = "MILLRACE_";
    private static final Set<String> LAUNCHER_VARIABLES =
            Set.of("MILLRACE_HOME", "MILLRACE_JAVA_OPTS", "MILLRACE_SERVER");
    /** What Kubernetes gives every Pod for a Service named millrace, or millrace-something. */
    private static final Pattern SERVICE_LINK =
            Pattern.compile(".*_(SERVICE_HOST|SERVICE_PORT(_.+)?|PORT(_\\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?)?)");

    private static final Map<String, String> ALIASES = Map.of("broker.id", "node.id", "log.dir", "log.dirs");
    private static final int FILE_BYTES_MAX = 1 << 20;
    private static final String BYTE_ORDER_MARK = "\uFEFF";

    /** A value, and the file, variable or option that it came from. */
    record Given(String value, String origin) {}

    private final Map<String, Given> byName = new TreeMap<>();

    /**
     * Adds a Java properties file in UTF-8.
     *
     * @throws InvalidSettings if it cannot be read as one
     */
    public GivenSettings file(Path file) {
        Properties properties = new Properties();
        try {
            properties.load(new StringReader(text(file)));
        } catch (NoSuchFileException e) {
            throw unreadable(file, "there is no such file");
        } catch (AccessDeniedException e) {
            throw unreadable(file, "this user may not read it");
        } catch (IOException e) {
            throw unreadable(file, String.valueOf(e.getMessage()));
        } catch (IllegalArgumentException e) {
            throw unreadable(file, "it has a \\u that is no Unicode escape; write each backslash twice");
        }
        Map<String, String> values = new TreeMap<>();
        properties.stringPropertyNames().forEach(name -> values.put(name, properties.getProperty(name)));
        return values(values, String.valueOf(file.getFileName()));
    }

    /** Adds the variables that are settings: {@code MILLRACE_NODE_ID} is {@code node.id}. */
    public GivenSettings environment(Map<String, String> variables) {
        Map<String, Given> source = new TreeMap<>();
        variables.forEach((variable, value) -> {
            if (variable.startsWith(PREFIX)
                    && !LAUNCHER_VARIABLES.contains(variable)
                    && !SERVICE_LINK.matcher(variable).matches()) {
                String name = variable.substring(PREFIX.length())
                        .toLowerCase(Locale.ROOT)
                        .replace('_', '.');
                source.put(name, new Given(value.strip(), variable));
            }
        });
        return add(source);
    }

    /** Adds values by setting name. Messages say that they came from {@code origin}. */
    public GivenSettings values(Map<String, String> values, String origin) {
        Map<String, Given> source = new TreeMap<>();
        values.forEach((name, value) -> source.put(name.strip(), new Given(value.strip(), origin)));
        return add(source);
    }

    Map<String, Given> byName() {
        return Collections.unmodifiableMap(byName);
    }

    /** Within one source, a setting's own name wins over its older one, as in Kafka. */
    private GivenSettings add(Map<String, Given> source) {
        source.forEach((name, given) -> {
            String current = ALIASES.getOrDefault(name, name);
            byName.put(current, source.getOrDefault(current, given));
        });
        return this;
    }

    private static String text(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(FILE_BYTES_MAX + 1);
            String text = new String(bytes, UTF_8);
            if (bytes.length > FILE_BYTES_MAX || text.contains("\0")) {
                throw unreadable(file, "it is not UTF-8 text of at most 1 MiB; save it as that");
            }
            return text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text;
        }
    }

    private static InvalidSettings unreadable(Path file, String why) {
        return new InvalidSettings(List.of("Cannot read settings from " + file + ": " + why));
    }
}
