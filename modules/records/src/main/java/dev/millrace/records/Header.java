package dev.millrace.records;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A named value that travels with a record. Names may repeat. The value is not copied: do not change it. */
public final class Header {
    private final byte[] nameBytes;
    private final byte @Nullable [] value;

    public Header(String name, byte @Nullable [] value) {
        this(name.getBytes(StandardCharsets.UTF_8), value);
    }

    Header(byte[] nameBytes, byte @Nullable [] value) {
        this.nameBytes = nameBytes;
        this.value = value;
    }

    public String name() {
        return new String(nameBytes, StandardCharsets.UTF_8);
    }

    public byte @Nullable [] value() {
        return value;
    }

    byte[] nameBytes() {
        return nameBytes;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Header that
                && Arrays.equals(nameBytes, that.nameBytes)
                && Arrays.equals(value, that.value);
    }

    @Override
    public int hashCode() {
        return Objects.hash(Arrays.hashCode(nameBytes), Arrays.hashCode(value));
    }

    @Override
    public String toString() {
        return name() + "=" + (value == null ? "null" : "<" + value.length + " bytes>");
    }
}
