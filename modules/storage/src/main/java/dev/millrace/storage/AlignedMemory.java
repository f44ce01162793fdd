package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.nio.ByteBuffer;

/**
 * Off-heap memory fit for direct I/O. Unlike {@link Disk#allocate}'s, it is freed by the last release, without waiting
 * for a garbage collection.
 *
 * @param buffer carries the reference count, which its retained slices share
 * @param bytes the same memory; several threads use it, so only with absolute operations
 */
record AlignedMemory(ByteBuf buffer, ByteBuffer bytes) {
    /** With no leak detector, and with cleaners: a store that is abandoned leaves its memory to the collector. */
    private static final ByteBufAllocator ALLOCATOR = new UnpooledByteBufAllocator(true, true, false);

    static AlignedMemory allocate(int capacity) {
        ByteBuf whole = ALLOCATOR.directBuffer(capacity + Disk.BLOCK_BYTES);
        int misalignment = whole.nioBuffer(0, 1).alignmentOffset(0, Disk.BLOCK_BYTES);
        ByteBuf aligned = whole.slice(Disk.BLOCK_BYTES - misalignment, capacity);
        return new AlignedMemory(aligned, aligned.nioBuffer(0, capacity));
    }

    int capacity() {
        return bytes.capacity();
    }

    /** Whether anyone holds it besides its owner. */
    boolean isShared() {
        return buffer.refCnt() > 1;
    }

    void retain() {
        buffer.retain();
    }

    void release() {
        buffer.release();
    }
}
