package dev.millrace.records;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;
import net.jpountz.xxhash.XXHash32;
import net.jpountz.xxhash.XXHashFactory;

/**
 * One LZ4 frame of independent blocks, which is all that Kafka's clients read. The library's frame streams allocate
 * two blocks of up to 4 MiB for each frame, so only its block functions are used.
 */
final class Lz4Framing implements Framing {
    /** Kafka's default, which stands for the fast compressor. Every other level is one of the thorough compressor. */
    static final int FAST_LEVEL = 9;

    private static final int MAGIC = 0x184d2204;
    private static final int VERSION_1 = 0x40;
    private static final int INDEPENDENT_BLOCKS = 0x20;
    private static final int BLOCK_CHECKSUMS = 0x10;
    private static final int CONTENT_SIZE = 0x08;
    private static final int CONTENT_CHECKSUM = 0x04;
    private static final int OPTIONS = BLOCK_CHECKSUMS | CONTENT_SIZE | CONTENT_CHECKSUM;
    private static final int STORED_BLOCK = 0x80000000;
    private static final int BEST_RATIO = 255;
    private static final int BLOCK_BYTES = 64 << 10;
    /** The magic, independent blocks of 64 KiB, and the checksum of those two settings. */
    private static final byte[] HEADER = {0x04, 0x22, 0x4d, 0x18, 0x60, 0x40, (byte) 0x82};

    private static final byte[] END_MARK = new byte[Integer.BYTES];

    /** Loads the native library on first use. */
    private static final class Library {
        static final LZ4Compressor COMPRESSOR = LZ4Factory.fastestInstance().fastCompressor();
        static final LZ4SafeDecompressor DECOMPRESSOR =
                LZ4Factory.fastestInstance().safeDecompressor();
        static final XXHash32 HASH = XXHashFactory.safeInstance().hash32();
    }

    @Override
    public void compress(ByteBuffer in, int level, ByteSink out) throws IOException {
        LZ4Compressor compressor = level == FAST_LEVEL
                ? Library.COMPRESSOR
                : LZ4Factory.fastestInstance().highCompressor(level);
        out.write(HEADER);
        while (in.hasRemaining()) {
            compressBlock(compressor, Framing.take(in, Math.min(BLOCK_BYTES, in.remaining())), out);
        }
        out.write(END_MARK);
    }

    private static void compressBlock(LZ4Compressor compressor, ByteBuffer block, ByteSink out) {
        int plainBytes = block.remaining();
        byte[] target = out.reserve(Integer.BYTES + compressor.maxCompressedLength(plainBytes));
        int length = compressor.compress(
                Framing.array(block), Framing.start(block), plainBytes, target, out.size() + Integer.BYTES);
        boolean shrank = length < plainBytes;
        ByteBuffer.wrap(target)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(out.size(), shrank ? length : plainBytes | STORED_BLOCK);
        out.advance(Integer.BYTES);
        if (shrank) {
            out.advance(length);
        } else {
            out.write(block);
        }
    }

    @Override
    public void decompress(ByteBuffer in, ByteSink out) throws IOException {
        Framing.require(in.order(ByteOrder.LITTLE_ENDIAN).getInt() == MAGIC, "it is not an LZ4 frame");
        int descriptorStart = in.position();
        int flags = in.get() & 0xff;
        int sizeCode = in.get() & 0xff;
        Framing.require(
                (flags & ~OPTIONS) == (VERSION_1 | INDEPENDENT_BLOCKS),
                "only version 1 frames of independent blocks, with no dictionary, are read");
        Framing.require((sizeCode & 0xcf) == 0x40, "the frame's block size is unknown");
        long contentBytes = (flags & CONTENT_SIZE) == 0 ? 0 : in.getLong();
        int descriptorHash = hash(in.slice(descriptorStart, in.position() - descriptorStart));
        Framing.require(in.get() == (byte) (descriptorHash >> 8), "the frame's header fails its checksum");

        int maxBlockBytes = 1 << (8 + 2 * (sizeCode >> 4));
        for (int mark = in.getInt(); mark != 0; mark = in.getInt()) {
            ByteBuffer block = Framing.take(in, mark & ~STORED_BLOCK);
            Framing.require(block.remaining() <= maxBlockBytes, "a block is larger than its frame allows");
            Framing.require((flags & BLOCK_CHECKSUMS) == 0 || in.getInt() == hash(block), "a block fails its checksum");
            int sizeBefore = out.size();
            if ((mark & STORED_BLOCK) == 0) {
                decompressBlock(block, Math.min(maxBlockBytes, BEST_RATIO * block.remaining()), out);
            } else {
                out.write(block);
            }
            // Kafka's Java consumer takes an empty block for the end.
            Framing.require(out.size() > sizeBefore, "a block is empty");
            Framing.requireWithinLimit(out.size());
        }
        Framing.require(
                (flags & CONTENT_CHECKSUM) == 0 || in.getInt() == hash(out.written()),
                "the content fails its checksum");
        Framing.require(contentBytes == 0 || contentBytes == out.size(), "the content is not of the size stated");
        Framing.require(!in.hasRemaining(), "bytes follow the frame");
    }

    private static void decompressBlock(ByteBuffer block, int maxBytes, ByteSink out) {
        out.advance(Library.DECOMPRESSOR.decompress(
                Framing.array(block),
                Framing.start(block),
                block.remaining(),
                out.reserve(maxBytes),
                out.size(),
                maxBytes));
    }

    private static int hash(ByteBuffer bytes) {
        return Library.HASH.hash(Framing.array(bytes), Framing.start(bytes), bytes.remaining(), 0);
    }
}
