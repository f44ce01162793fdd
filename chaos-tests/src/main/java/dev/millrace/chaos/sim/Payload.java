package dev.millrace.chaos.sim;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** What a simulated record holds: its value in the history as the key, and a body that follows from that. */
final class Payload {
    static final long TIMESTAMP_MS = 1_800_000_000_000L;

    private static final int SMALL_BYTES = 200;
    private static final int LARGE_BYTES = 40_000;

    private Payload() {}

    /** Mostly small; the few large ones fill journals and segments. */
    static int randomSize(RandomGenerator random) {
        return random.nextInt(random.nextInt(16) == 0 ? LARGE_BYTES : SMALL_BYTES);
    }

    static byte[] key(int value) {
        return ByteBuffer.allocate(Integer.BYTES).putInt(value).array();
    }

    static byte[] body(int value, int bytes) {
        byte[] body = new byte[bytes];
        Arrays.fill(body, (byte) value);
        return body;
    }

    /** The record's value in the history. Fails unless the body belongs to the key. */
    static int valueOf(@Nullable ByteBuffer key, @Nullable ByteBuffer body) {
        if (key == null || body == null || key.remaining() != Integer.BYTES) {
            throw new AssertionError("a reader was given a record that nobody wrote");
        }
        int value = key.getInt(key.position());
        int rest = body.remaining() - 1;
        // Equal to itself shifted by one, so all its bytes are the same.
        if (rest >= 0
                && (body.get(body.position()) != (byte) value
                        || !body.slice(body.position(), rest).equals(body.slice(body.position() + 1, rest)))) {
            throw new AssertionError("a reader was given value " + value + " with a damaged body");
        }
        return value;
    }
}
