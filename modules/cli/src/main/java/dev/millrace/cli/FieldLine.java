package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Base64;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One line of named values: a JSON object, or a word and then {@code name=value} pairs. Values are JSON in both. */
final class FieldLine {
    private final StringBuilder text = new StringBuilder(256);
    private final boolean isJson;

    private FieldLine(boolean isJson) {
        this.isJson = isJson;
    }

    static FieldLine of(String kind, boolean isJson) {
        var line = new FieldLine(isJson);
        if (isJson) {
            return line.add("kind", kind);
        }
        line.text.append(kind);
        return line;
    }

    /** To go in a list. */
    static FieldLine nested() {
        return new FieldLine(true);
    }

    FieldLine add(String name, long value) {
        begin(name).append(value);
        return this;
    }

    FieldLine add(String name, String value) {
        return value(name, value);
    }

    FieldLine add(String name, List<FieldLine> values) {
        return value(name, values);
    }

    /** A string, a number, a boolean, a nested line, or a list of these. */
    FieldLine value(String name, Object value) {
        begin(name).append(json(value));
        return this;
    }

    /** Adds nothing unless it holds. */
    FieldLine flag(String name, boolean holds) {
        if (holds) {
            begin(name).append(true);
        }
        return this;
    }

    /** As a string if they are text; otherwise in Base64, under a name that says so. */
    FieldLine bytes(String name, byte @Nullable [] bytes) {
        if (bytes == null) {
            begin(name).append("null");
            return this;
        }
        String decoded = asText(bytes);
        return decoded != null
                ? add(name, decoded)
                : add(name + "_base64", Base64.getEncoder().encodeToString(bytes));
    }

    @Override
    public String toString() {
        return isJson ? "{" + text + "}" : text.toString();
    }

    private StringBuilder begin(String name) {
        if (!isJson) {
            return text.append(' ').append(name).append('=');
        }
        return text.append(text.isEmpty() ? "" : ",").append(json(name)).append(':');
    }

    private static String json(Object value) {
        if (value instanceof List<?> items) {
            return items.stream().map(FieldLine::json).collect(Collectors.joining(",", "[", "]"));
        }
        return value instanceof String string
                ? '"' + LogLine.escape(string.replace("\\", "\\\\").replace("\"", "\\\"")) + '"'
                : value.toString();
    }

    /** Null unless they are UTF-8 with no control character but tabs and line ends. */
    private static @Nullable String asText(byte[] bytes) {
        for (byte each : bytes) {
            if (each >= 0 && each < ' ' && each != '\t' && each != '\n' && each != '\r') {
                return null;
            }
        }
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException binary) {
            return null;
        }
    }
}
