package dev.millrace.bench;

import dev.millrace.records.Codec;

/**
 * The log that a {@link CompactionBench} compacts: each key once, and then every other key again, in a scattered order.
 * So every batch of the first part loses half of its records. All that it holds follows from the offset.
 */
public record CompactionPlan(long keys, int keyBytes, int valueBytes, Codec codec) {
    private static final long MAX_KEYS = 2_000_000_000;
    private static final int MIN_KEY_BYTES = Long.toString(MAX_KEYS).length();
    private static final int MAX_FIELD_BYTES = 1 << 20;

    /** A prime above any number of keys, so that its multiples visit each once. */
    private static final long STRIDE = 2_654_435_761L;

    /** Throws {@link IllegalArgumentException} for a value out of range. */
    public CompactionPlan {
        Plan.within("The number of keys", keys, 1, MAX_KEYS);
        Plan.within("The size of a key", keyBytes, MIN_KEY_BYTES, MAX_FIELD_BYTES);
        Plan.within("The size of a value", valueBytes, Long.BYTES, MAX_FIELD_BYTES);
    }

    public long records() {
        return keys + repeatedKeys();
    }

    boolean survives(long offset) {
        return offset >= keys || offset % 2 == 1;
    }

    /** Writes the key of the record at this offset, in decimal digits. */
    void keyAt(long offset, byte[] key) {
        long number = offset < keys ? offset : 2 * ((offset - keys) * STRIDE % repeatedKeys());
        for (int i = key.length - 1; i >= 0; i--, number /= 10) {
            key[i] = (byte) ('0' + number % 10);
        }
    }

    private long repeatedKeys() {
        return (keys + 1) / 2;
    }
}
