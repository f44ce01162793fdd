package dev.millrace.records;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Zstandard frames. Each is decompressed in one call, so the window that it asks for is never allocated. */
final class ZstdFraming implements Framing {
    private static final int MAGIC = 0xfd2fb528;
    private static final int USUAL_RATIO = 4;

    private static final int FLAGS_AT = 4;
    private static final int WINDOW_AT = 5;
    /** With this flag a frame names no window. */
    private static final int SINGLE_SEGMENT = 0x20;
    /** The code for 128 MiB. Consumers decompress as a stream, and refuse a larger window. */
    private static final int MAX_WINDOW_CODE = 17 << 3;

    @Override
    public void compress(ByteBuffer in, int level, ByteSink out) {
        byte[] target = out.reserve((int) Zstd.compressBound(in.remaining()));
        out.advance((int) Zstd.compressByteArray(
                target, out.size(), out.room(), Framing.array(in), Framing.start(in), in.remaining(), level));
    }

    @Override
    public void decompress(ByteBuffer in, ByteSink out) throws IOException {
        in.order(ByteOrder.LITTLE_ENDIAN);
        try (var context = new ZstdDecompressCtx()) {
            while (in.hasRemaining()) {
                // The magic keeps input away from the library's decoders for formats older than 1.0.
                Framing.require(in.getInt(in.position()) == MAGIC, "it is not a Zstandard frame");
                Framing.require(
                        (in.get(in.position() + FLAGS_AT) & SINGLE_SEGMENT) != 0
                                || (in.get(in.position() + WINDOW_AT) & 0xff) <= MAX_WINDOW_CODE,
                        "a frame asks for a window of more than 128 MiB");
                long frameBytes = Zstd.findFrameCompressedSize(Framing.array(in), Framing.start(in), in.remaining());
                decompressFrame(context, Framing.take(in, (int) frameBytes), out);
            }
        }
    }

    /** Java clients do not state a frame's size, so the room is doubled until it is enough. */
    private static void decompressFrame(ZstdDecompressCtx context, ByteBuffer frame, ByteSink out) {
        long wanted = (long) USUAL_RATIO * frame.remaining();
        while (true) {
            byte[] target = out.reserve((int) Math.min(wanted, Codec.MAX_DECOMPRESSED_BYTES - out.size()));
            try {
                out.advance(context.decompressByteArray(
                        target, out.size(), out.room(), Framing.array(frame), Framing.start(frame), frame.remaining()));
                Framing.requireWithinLimit(out.size());
                return;
            } catch (ZstdException e) {
                if (e.getErrorCode() != Zstd.errDstSizeTooSmall()) {
                    throw e;
                }
                Framing.requireWithinLimit(target.length + 1L);
                wanted = 2L * out.room();
            }
        }
    }
}
