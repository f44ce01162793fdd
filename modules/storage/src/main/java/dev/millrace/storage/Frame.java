package dev.millrace.storage;

import java.nio.ByteBuffer;

/** Entries that go to the journal in one write, as they lie in a slab. It holds a reference to the memory. */
record Frame(long sequence, AlignedMemory memory, int index, int lengthBytes) {
    int paddedBytes() {
        return Sizes.wholeBlocks(lengthBytes);
    }

    ByteBuffer blocks() {
        return memory.bytes().slice(index, paddedBytes());
    }
}
