package dev.millrace.broker;

import dev.millrace.storage.Log;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gathers batches for one frame. Large ones are shared with the tail cache; small ones are cheaper to copy. */
final class FrameBody implements Log.BatchSink {
    private static final int SHARE_FROM_BYTES = 4096;
    private static final int COPY_BUFFER_BYTES = 32 << 10;

    private final List<ByteBuf> pieces = new ArrayList<>();
    private @Nullable ByteBuf copies;
    private int sizeBytes;

    @Override
    public void accept(ByteBuf memory, int index, int length) {
        sizeBytes += length;
        if (length >= SHARE_FROM_BYTES) {
            pieces.add(memory.retainedSlice(index, length));
            copies = null;
            return;
        }
        if (copies == null || copies.writableBytes() < length) {
            copies = PooledByteBufAllocator.DEFAULT.directBuffer(COPY_BUFFER_BYTES);
            pieces.add(copies);
        }
        copies.writeBytes(memory, index, length);
    }

    int sizeBytes() {
        return sizeBytes;
    }

    /** Hands over everything that was gathered. */
    ByteBuf build() {
        return switch (pieces.size()) {
            case 0 -> Unpooled.EMPTY_BUFFER;
            case 1 -> pieces.get(0);
            default ->
                PooledByteBufAllocator.DEFAULT
                        .compositeDirectBuffer(pieces.size())
                        .addComponents(true, pieces);
        };
    }
}
