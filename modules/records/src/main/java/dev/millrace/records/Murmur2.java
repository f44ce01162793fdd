package dev.millrace.records;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Sends a key to the partition that Kafka's Java client would choose: by 32-bit MurmurHash2, with Kafka's seed. */
public final class Murmur2 {
    private static final int SEED = 0x9747b28c;
    private static final int MIX = 0x5bd1e995;
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

    private Murmur2() {}

    public static int partition(byte[] key, int partitionCount) {
        return (hash(key) & Integer.MAX_VALUE) % partitionCount;
    }

    static int hash(byte[] key) {
        int hash = SEED ^ key.length;
        int wholeBytes = key.length & ~3;
        for (int i = 0; i < wholeBytes; i += Integer.BYTES) {
            int word = (int) WORDS.get(key, i) * MIX;
            hash = (hash * MIX) ^ ((word ^ (word >>> 24)) * MIX);
        }
        if (wholeBytes < key.length) {
            for (int i = wholeBytes; i < key.length; i++) {
                hash ^= (key[i] & 0xff) << (Byte.SIZE * (i - wholeBytes));
            }
            hash *= MIX;
        }
        hash = (hash ^ (hash >>> 13)) * MIX;
        return hash ^ (hash >>> 15);
    }
}
