package dev.millrace.storage.cleaner;

import java.util.Arrays;

/** The highest number seen for each of as many keys as fit in a given memory. It starts small, and grows to that. */
final class KeyTable {
    static final long ADDED = -1;

    /** The key is not there, and never will be until {@link #clear}. */
    static final long NO_ROOM = -2;

    private static final int MIN_SLOTS = 4;
    private static final int FIRST_SLOTS = 256;
    private static final long FREE = 0;

    private final int maxSlots;
    private final int maxEntryBytes;

    /** Open addressing. A slot holds its key's hash, and below that one more than the entry's index. */
    private long[] slots;

    private byte[] entries = new byte[KeyEntry.MAX_BYTES];
    private int entryBytes;
    private int keys;

    @SuppressWarnings("UnusedVariable") // It keeps the compiler from leaving out the reads.
    private long prefetched;

    KeyTable(int memoryBytes) {
        maxSlots = Math.max(MIN_SLOTS, Integer.highestOneBit(memoryBytes / 2 / Long.BYTES));
        maxEntryBytes = Math.max(KeyEntry.MAX_BYTES, memoryBytes - maxSlots * Long.BYTES);
        slots = new long[Math.min(FIRST_SLOTS, maxSlots)];
    }

    /** Gives the lower of the entry's number and the one that its key had; else {@link #ADDED} or {@link #NO_ROOM}. */
    long put(byte[] from, int at, int hash) {
        int mask = slots.length - 1;
        int index = hash & mask;
        for (long slot = slots[index]; slot != FREE; slot = slots[index]) {
            int known = (int) slot - 1;
            if (hashIn(slot) == hash && KeyEntry.haveSameKey(entries, known, from, at)) {
                long one = KeyEntry.number(entries, known);
                long other = KeyEntry.number(from, at);
                KeyEntry.setNumber(entries, known, Math.max(one, other));
                return Math.min(one, other);
            }
            index = (index + 1) & mask;
        }
        int size = KeyEntry.size(from, at);
        if (keys == keysFor(maxSlots) || size > maxEntryBytes - entryBytes) {
            return NO_ROOM;
        }
        slots[index] = ((long) hash << Integer.SIZE) | (append(from, at, size) + 1);
        if (++keys == keysFor(slots.length) && slots.length < maxSlots) {
            doubleSlots();
        }
        return ADDED;
    }

    /** Brings the slots of these hashes into the processor's cache, and changes nothing. */
    void prefetch(long[] hashes, int count) {
        long seen = 0;
        for (int i = 0; i < count; i++) {
            seen ^= slots[(int) hashes[i] & (slots.length - 1)];
        }
        prefetched = seen;
    }

    int entryBytes() {
        return entryBytes;
    }

    void clear() {
        Arrays.fill(slots, FREE);
        entryBytes = 0;
        keys = 0;
    }

    private int append(byte[] from, int at, int size) {
        if (size > entries.length - entryBytes) {
            entries = Arrays.copyOf(entries, (int) Math.min(2L * entries.length, maxEntryBytes));
        }
        System.arraycopy(from, at, entries, entryBytes, size);
        entryBytes += size;
        return entryBytes - size;
    }

    private void doubleSlots() {
        long[] old = slots;
        slots = new long[2 * old.length];
        int mask = slots.length - 1;
        for (long slot : old) {
            if (slot != FREE) {
                int index = hashIn(slot) & mask;
                while (slots[index] != FREE) {
                    index = (index + 1) & mask;
                }
                slots[index] = slot;
            }
        }
    }

    private static int hashIn(long slot) {
        return (int) (slot >>> Integer.SIZE);
    }

    private static int keysFor(int slotCount) {
        return slotCount / 2;
    }
}
