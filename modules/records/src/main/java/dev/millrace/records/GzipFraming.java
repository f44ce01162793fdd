package dev.millrace.records;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.GZIPOutputStream;
import java.util.zip.Inflater;

/**
 * One gzip member, as in RFC 1952, with nothing after it: consumers differ in what they make of more. The JDK's stream
 * is not used for reading, as it passes over trailing bytes, and recurses for each empty member until the stack ends.
 */
final class GzipFraming implements Framing {
    private static final int STEP_BYTES = 4096;
    private static final short MAGIC = (short) 0x8b1f;
    private static final int DEFLATE = 8;
    private static final int TIME_AND_ORIGIN_BYTES = 6;

    private static final int HEADER_CHECKSUM = 0x02;
    private static final int EXTRA = 0x04;
    private static final int NAME = 0x08;
    private static final int COMMENT = 0x10;
    private static final int RESERVED = 0xe0;

    private static final class LevelledStream extends GZIPOutputStream {
        LevelledStream(ByteSink out, int level) throws IOException {
            super(out, STEP_BYTES);
            def.setLevel(level);
        }
    }

    @Override
    public void compress(ByteBuffer in, int level, ByteSink out) throws IOException {
        try (var gzip = new LevelledStream(out, level)) {
            gzip.write(Framing.array(in), Framing.start(in), in.remaining());
        }
    }

    @Override
    public void decompress(ByteBuffer in, ByteSink out) throws IOException {
        skipHeader(in.order(ByteOrder.LITTLE_ENDIAN));
        inflate(in, out);
        Framing.require(
                in.getInt() == checksum(out.written()) && in.getInt() == out.size(), "the content fails its checksum");
        Framing.require(!in.hasRemaining(), "bytes follow the first member");
    }

    private static void skipHeader(ByteBuffer in) throws IOException {
        int start = in.position();
        Framing.require(in.getShort() == MAGIC && in.get() == DEFLATE, "it is not a gzip stream");
        int flags = in.get();
        Framing.require((flags & RESERVED) == 0, "the header sets reserved flags");
        Framing.take(in, TIME_AND_ORIGIN_BYTES);
        if ((flags & EXTRA) != 0) {
            Framing.take(in, Short.toUnsignedInt(in.getShort()));
        }
        for (int texts = Integer.bitCount(flags & (NAME | COMMENT)); texts > 0; ) {
            if (in.get() == 0) {
                texts--;
            }
        }
        if ((flags & HEADER_CHECKSUM) != 0) {
            short expected = (short) checksum(in.slice(start, in.position() - start));
            Framing.require(in.getShort() == expected, "the header fails its checksum");
        }
    }

    private static void inflate(ByteBuffer in, ByteSink out) throws IOException {
        var inflater = new Inflater(true);
        try {
            inflater.setInput(in);
            while (!inflater.finished()) {
                Framing.require(in.hasRemaining(), "it is cut short");
                out.advance(inflater.inflate(out.reserve(STEP_BYTES), out.size(), out.room()));
                Framing.requireWithinLimit(out.size());
            }
        } catch (DataFormatException e) {
            throw new IOException(e.getMessage(), e);
        } finally {
            inflater.end();
        }
    }

    private static int checksum(ByteBuffer bytes) {
        var crc = new CRC32();
        crc.update(bytes);
        return (int) crc.getValue();
    }
}
