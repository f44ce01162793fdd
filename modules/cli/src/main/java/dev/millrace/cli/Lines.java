package dev.millrace.cli;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Splits a stream into lines of bytes, without decoding them. A line ends with LF, CRLF or the stream; a UTF-8
 * byte-order mark is dropped.
 */
final class Lines {
    /** Far above any batch that a topic takes; it bounds the memory that a file without line ends can use. */
    static final int LINE_BYTES_MAX = 64 << 20;

    private static final byte[] UTF_8_MARK = {(byte) 0xEF, (byte) 0xBB, (byte) 0xBF};

    private final InputStream in;
    private byte[] buffer = new byte[64 << 10];
    private int start;
    private int end;
    private long number;

    Lines(InputStream in) {
        this.in = in;
    }

    /** The next line, as soon as it is whole, or null after the last. */
    byte @Nullable [] next() throws IOException {
        int length = 0;
        do {
            for (; start + length < end; length++) {
                if (buffer[start + length] == '\n') {
                    return take(length, 1);
                }
            }
        } while (readMore());
        return length == 0 ? null : take(length, 0);
    }

    /** Of the last line returned, from 1. */
    long number() {
        return number;
    }

    private byte[] take(int length, int terminatorBytes) throws IOException {
        int from = start;
        int to = start + length;
        start = to + terminatorBytes;
        if (number++ == 0) {
            from += markBytes(from, to);
        }
        return Arrays.copyOfRange(buffer, from, to > from && buffer[to - 1] == '\r' ? to - 1 : to);
    }

    private int markBytes(int from, int to) throws IOException {
        int firstTwo =
                to - from < 2 ? 0 : Short.toUnsignedInt(ByteBuffer.wrap(buffer).getShort(from));
        if (firstTwo == 0xFFFE || firstTwo == 0xFEFF) {
            throw new IOException("The input is UTF-16, whose lines cannot be split as bytes; convert it to UTF-8");
        }
        int markEnd = Math.min(to, from + UTF_8_MARK.length);
        return Arrays.equals(buffer, from, markEnd, UTF_8_MARK, 0, UTF_8_MARK.length) ? UTF_8_MARK.length : 0;
    }

    private boolean readMore() throws IOException {
        if (end == buffer.length) {
            int pending = end - start;
            if (pending >= LINE_BYTES_MAX) {
                throw new IOException("Line " + (number + 1) + " is longer than " + (LINE_BYTES_MAX >> 20)
                        + " MiB; each line is one record");
            }
            byte[] target =
                    pending > buffer.length / 2 ? new byte[Math.min(LINE_BYTES_MAX, buffer.length * 2)] : buffer;
            System.arraycopy(buffer, start, target, 0, pending);
            buffer = target;
            start = 0;
            end = pending;
        }
        int read = in.read(buffer, end, buffer.length - end);
        end += Math.max(read, 0);
        return read >= 0;
    }
}
