package dev.millrace.records;

import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** A growing array that can be filled in place: {@link #reserve}, write at {@link #size}, {@link #advance}. */
final class ByteSink extends OutputStream {
    /** A sink that is used again lets go of an array larger than this. */
    private static final int KEPT_BYTES = 4 << 20;

    private static final byte[] EMPTY = {};

    private byte[] array;
    private int size;

    ByteSink(int capacityBytes) {
        array = capacityBytes == 0 ? EMPTY : new byte[capacityBytes];
    }

    int size() {
        return size;
    }

    /** What can be written without growing. */
    int room() {
        return array.length - size;
    }

    /** The array, with room for this many more bytes. */
    byte[] reserve(int bytes) {
        if (bytes > room()) {
            array = Arrays.copyOf(array, Math.max(Math.addExact(size, bytes), 2 * size));
        }
        return array;
    }

    void advance(int bytes) {
        size += bytes;
    }

    @Override
    public void write(int value) {
        reserve(1)[size++] = (byte) value;
    }

    @Override
    public void write(byte[] source) {
        write(source, 0, source.length);
    }

    @Override
    public void write(byte[] source, int position, int length) {
        System.arraycopy(source, position, reserve(length), size, length);
        size += length;
    }

    void write(ByteBuffer source) {
        write(source, source.position(), source.remaining());
    }

    void write(ByteBuffer source, int position, int length) {
        source.get(position, reserve(length), size, length);
        size += length;
    }

    /** A view of what has been written, good until the next write. */
    ByteBuffer written() {
        return ByteBuffer.wrap(array, 0, size);
    }

    byte[] copy() {
        return Arrays.copyOf(array, size);
    }

    void clear() {
        size = 0;
        if (array.length > KEPT_BYTES) {
            array = EMPTY;
        }
    }
}
