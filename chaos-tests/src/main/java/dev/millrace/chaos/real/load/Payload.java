package dev.millrace.chaos.real.load;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.OptionalInt;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** A record's bytes: its value in the history, then noise that follows from it, so that any change shows. */
public final class Payload {
    public static final int BYTES = 1024;

    private Payload() {}

    public static byte[] of(int value) {
        byte[] bytes = new byte[BYTES];
        new SplittableRandom(value).nextBytes(bytes);
        return ByteBuffer.wrap(bytes).putInt(value).array();
    }

    /** Empty unless these are exactly the bytes of some value. */
    static OptionalInt valueOf(byte @Nullable [] bytes) {
        if (bytes == null || bytes.length != BYTES) {
            return OptionalInt.empty();
        }
        int value = ByteBuffer.wrap(bytes).getInt();
        return Arrays.equals(bytes, of(value)) ? OptionalInt.of(value) : OptionalInt.empty();
    }
}
