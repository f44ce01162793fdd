package dev.millrace.chaos.sim;

import dev.millrace.chaos.history.Keying;
import dev.millrace.records.Header;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * What a simulated record holds, all of which follows from its value in the history. A plain record has that value as its
 * key. A keyed one shares its key with others, and has the value in a header, where a tombstone can keep it too.
 */
final class Payload {
    /** The wall time at which a run begins. */
    static final long TIMESTAMP_MS = 1_800_000_000_000L;

    private static final int SMALL_BYTES = 200;
    private static final int LARGE_BYTES = 40_000;
    private static final String VALUE = "value";
    private static final String TOMBSTONE = "tombstone";

    final long timestampMs;
    final byte[] key;
    final byte @Nullable [] body;
    final List<Header> headers;

    private Payload(long timestampMs, int key, byte @Nullable [] body, List<Header> headers) {
        this.timestampMs = timestampMs;
        this.key = ByteBuffer.allocate(Integer.BYTES).putInt(key).array();
        this.body = body;
        this.headers = headers;
    }

    /** Mostly small; the few large ones fill journals and segments. */
    static int randomSize(RandomGenerator random) {
        return random.nextInt(random.nextInt(16) == 0 ? LARGE_BYTES : SMALL_BYTES);
    }

    static Payload plain(int value, int bodyBytes) {
        return new Payload(TIMESTAMP_MS + value, value, body(value, bodyBytes), List.of());
    }

    static Payload keyed(int value, int bodyBytes, Keying keying, long timestampMs) {
        int key = keying.keyOf(value);
        byte[] both =
                ByteBuffer.allocate(2 * Integer.BYTES).putInt(value).putInt(key).array();
        return keying.isTombstone(value)
                ? new Payload(timestampMs, key, null, List.of(new Header(TOMBSTONE, both)))
                : new Payload(timestampMs, key, body(value, bodyBytes), List.of(new Header(VALUE, both)));
    }

    /** The record's value in the history. Fails unless its parts belong together. */
    static int valueOf(@Nullable ByteBuffer key, @Nullable ByteBuffer body, List<Header> headers) {
        boolean isTombstone = !headers.isEmpty() && headers.get(0).name().equals(TOMBSTONE);
        if (key == null || key.remaining() != Integer.BYTES || isTombstone != (body == null)) {
            throw new AssertionError("a reader was given a record that nobody wrote");
        }
        int value = key.getInt(key.position());
        if (!headers.isEmpty()) {
            ByteBuffer both =
                    ByteBuffer.wrap(Objects.requireNonNull(headers.get(0).value()));
            if (both.getInt(Integer.BYTES) != value) {
                throw new AssertionError("a reader was given value " + both.getInt(0) + " under another key");
            }
            value = both.getInt(0);
        }
        if (body != null && !isBodyOf(value, body)) {
            throw new AssertionError("a reader was given value " + value + " with a damaged body");
        }
        return value;
    }

    private static byte[] body(int value, int bytes) {
        byte[] body = new byte[bytes];
        Arrays.fill(body, (byte) value);
        return body;
    }

    private static boolean isBodyOf(int value, ByteBuffer body) {
        int rest = body.remaining() - 1;
        // Equal to itself shifted by one, so all its bytes are the same.
        return rest < 0
                || (body.get(body.position()) == (byte) value
                        && body.slice(body.position(), rest).equals(body.slice(body.position() + 1, rest)));
    }
}
