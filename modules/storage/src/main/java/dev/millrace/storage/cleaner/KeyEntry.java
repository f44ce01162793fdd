package dev.millrace.storage.cleaner;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;

/**
 * A key and the number of a record that has it, alike in memory and in scratch files: a length (1 byte), the key, the
 * number (8). A long key is given by its SHA-256, under a length that no key has. So two entries have the same key only
 * if their records do, short of a collision in SHA-256. An instance makes entries; the static methods read them.
 */
final class KeyEntry {
    private static final int MAX_PLAIN_KEY_BYTES = 64;
    static final int MAX_BYTES = 1 + MAX_PLAIN_KEY_BYTES + Long.BYTES;

    private static final byte DIGESTED = -1;
    private static final int DIGEST_BYTES = 32;
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private final byte[] entry = new byte[MAX_BYTES];
    private final MessageDigest sha256;

    KeyEntry() {
        try {
            sha256 = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JVM has SHA-256", e);
        }
    }

    /** The entry lies at index 0, and is good until the next call. */
    byte[] of(ByteBuffer key, long number) {
        int length = key.remaining();
        if (length <= MAX_PLAIN_KEY_BYTES) {
            entry[0] = (byte) length;
            key.get(key.position(), entry, 1, length);
        } else {
            entry[0] = DIGESTED;
            sha256.update(key.duplicate());
            System.arraycopy(sha256.digest(), 0, entry, 1, DIGEST_BYTES);
        }
        setNumber(entry, 0, number);
        return entry;
    }

    static int size(byte[] entries, int at) {
        return keyEnd(entries, at) - at + Long.BYTES;
    }

    static long number(byte[] entries, int at) {
        return (long) LONGS.get(entries, keyEnd(entries, at));
    }

    static void setNumber(byte[] entries, int at, long number) {
        LONGS.set(entries, keyEnd(entries, at), number);
    }

    static boolean haveSameKey(byte[] some, int at, byte[] others, int otherAt) {
        return Arrays.equals(some, at, keyEnd(some, at), others, otherAt, keyEnd(others, otherAt));
    }

    /** It only spreads keys out. With a secret seed, nobody can choose keys that crowd together. */
    static long hash(byte[] entries, int at, long seed) {
        int end = keyEnd(entries, at);
        long multiplier = mix(seed, GOLDEN_RATIO) | 1;
        long hash = seed;
        for (int i = at; i < end; i += Long.BYTES) {
            long word = (long) LONGS.get(entries, i); // It may reach into the number, which is shifted out.
            hash = mix(hash ^ (word << (Byte.SIZE * Math.max(0, i + Long.BYTES - end))), multiplier);
        }
        return mix(hash, GOLDEN_RATIO);
    }

    private static long mix(long a, long b) {
        return Math.multiplyHigh(a, b) ^ (a * b);
    }

    private static int keyEnd(byte[] entries, int at) {
        return at + 1 + (entries[at] == DIGESTED ? DIGEST_BYTES : entries[at]);
    }
}
