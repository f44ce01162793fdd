package dev.millrace.records;

/** Writes the zig-zag numbers of variable length that records are made of. */
final class Varints {
    private Varints() {}

    static int sizeOf(long varint) {
        return (Long.SIZE + 6 - Long.numberOfLeadingZeros(zigZag(varint) | 1)) / 7;
    }

    /** Returns the position after the number. */
    static int put(byte[] array, int position, long varint) {
        long rest = zigZag(varint);
        for (; (rest & ~0x7fL) != 0; rest >>>= 7) {
            array[position++] = (byte) (rest | 0x80);
        }
        array[position] = (byte) rest;
        return position + 1;
    }

    private static long zigZag(long value) {
        return (value << 1) ^ (value >> 63);
    }
}
