package dev.millrace.records;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.xerial.snappy.Snappy;

/** Java clients write a header and then blocks that each follow their length; librdkafka writes one raw block. */
final class SnappyFraming implements Framing {
    /** The bytes 0x82, "SNAPPY" and 0. */
    private static final long MAGIC = 0x82534e4150505900L;

    private static final int HEADER_BYTES = 16;
    private static final int VERSION = 1;
    private static final int BLOCK_BYTES = 32 << 10;
    /** Snappy's best is a copy of 64 bytes in 3. */
    private static final int BEST_RATIO = 22;

    @Override
    public void compress(ByteBuffer in, int level, ByteSink out) throws IOException {
        out.write(ByteBuffer.allocate(HEADER_BYTES)
                .putLong(MAGIC)
                .putInt(VERSION)
                .putInt(VERSION)
                .flip());
        while (in.hasRemaining()) {
            ByteBuffer block = Framing.take(in, Math.min(BLOCK_BYTES, in.remaining()));
            byte[] target = out.reserve(Integer.BYTES + Snappy.maxCompressedLength(block.remaining()));
            int length = Snappy.compress(
                    Framing.array(block), Framing.start(block), block.remaining(), target, out.size() + Integer.BYTES);
            ByteBuffer.wrap(target).putInt(out.size(), length);
            out.advance(Integer.BYTES + length);
        }
    }

    @Override
    public void decompress(ByteBuffer in, ByteSink out) throws IOException {
        if (!isAtHeader(in)) {
            decompressBlock(in, out);
            return;
        }
        while (in.hasRemaining()) {
            if (isAtHeader(in)) {
                int version = Framing.take(in, HEADER_BYTES).getInt(Long.BYTES);
                Framing.require(version >= VERSION, "the header's version is below 1");
            } else {
                decompressBlock(Framing.take(in, in.getInt()), out);
            }
        }
    }

    private static boolean isAtHeader(ByteBuffer in) {
        return in.remaining() >= HEADER_BYTES && in.getLong(in.position()) == MAGIC;
    }

    private static void decompressBlock(ByteBuffer block, ByteSink out) throws IOException {
        // The native code writes as much as the block claims, so the claim is checked and room is made first.
        int claimed = Snappy.uncompressedLength(Framing.array(block), Framing.start(block), block.remaining());
        Framing.require(
                claimed >= 0 && claimed <= (long) BEST_RATIO * block.remaining(), "a block claims an impossible size");
        Framing.requireWithinLimit((long) out.size() + claimed);
        out.advance(Snappy.uncompress(
                Framing.array(block), Framing.start(block), block.remaining(), out.reserve(claimed), out.size()));
    }
}
