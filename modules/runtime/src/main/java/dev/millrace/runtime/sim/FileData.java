package dev.millrace.runtime.sim;

import static dev.millrace.runtime.Disk.BLOCK_BYTES;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;

/**
 * A simulated file's bytes: as they are now, as they are on the medium, and the changes in between. Blocks are never
 * changed in place, so all three share them, and blocks of zeros take no room.
 */
final class FileData implements FileTree.Entry {
    private static final int SECTOR_BYTES = 512;
    private static final byte[] ZEROS = new byte[BLOCK_BYTES];

    private static final class Image {
        final Map<Long, byte[]> blocks = new HashMap<>();
        long size;

        byte[] block(long index) {
            return blocks.getOrDefault(index, ZEROS);
        }
    }

    private interface Change {
        void applyTo(Image image);
    }

    private record Truncation(long size) implements Change {
        @Override
        public void applyTo(Image image) {
            if (size < image.size) {
                image.size = size;
                image.blocks.keySet().removeIf(index -> index * BLOCK_BYTES >= size);
                int keptBytes = (int) (size % BLOCK_BYTES);
                image.blocks.computeIfPresent(
                        size / BLOCK_BYTES,
                        (index, block) -> Arrays.copyOf(Arrays.copyOf(block, keptBytes), BLOCK_BYTES));
            }
        }
    }

    /** A block as a write left it; {@code end} is the position in the file up to which that write filled it. */
    @SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
    private record BlockWrite(long index, byte[] block, long end) implements Change {
        @Override
        public void applyTo(Image image) {
            if (block == ZEROS) {
                image.blocks.remove(index);
            } else {
                image.blocks.put(index, block);
            }
            image.size = Math.max(image.size, end);
        }

        /** Only some sectors land. The file may have grown all the same, and then reads as zeros there. */
        void tearInto(Image image, RandomGenerator random) {
            byte[] torn = image.block(index).clone();
            for (int at = 0; at < BLOCK_BYTES; at += SECTOR_BYTES) {
                if (random.nextBoolean()) {
                    System.arraycopy(block, at, torn, at, SECTOR_BYTES);
                }
            }
            new BlockWrite(index, torn, end).applyTo(image);
        }
    }

    private final Image current = new Image();
    private final Image durable = new Image();
    private final List<Change> unsynced = new ArrayList<>();

    /** Blocks that a failed sync left in the page cache alone. */
    private final Set<Long> stranded = new HashSet<>();

    private final Set<Long> badSectors = new HashSet<>();

    long size() {
        return current.size;
    }

    long blockCount() {
        return (current.size + BLOCK_BYTES - 1) / BLOCK_BYTES;
    }

    int read(ByteBuffer into, long position, boolean direct) throws InjectedError {
        int total = (int) Math.min(into.remaining(), Math.max(current.size - position, 0));
        for (long sector : badSectors) {
            if (total > 0 && sector >= position / SECTOR_BYTES && sector * SECTOR_BYTES < position + total) {
                throw InjectedError.inputOutput();
            }
        }
        for (long at = position; at < position + total; ) {
            int start = (int) (at % BLOCK_BYTES);
            int count = (int) Math.min(BLOCK_BYTES - start, position + total - at);
            long index = at / BLOCK_BYTES;
            into.put((direct && stranded.contains(index) ? durable : current).block(index), start, count);
            at += count;
        }
        return total;
    }

    void write(ByteBuffer from, long position) {
        long end = position + from.remaining();
        badSectors.removeIf(sector -> sector >= position / SECTOR_BYTES && sector * SECTOR_BYTES < end);
        for (long at = position; from.hasRemaining(); ) {
            long index = at / BLOCK_BYTES;
            int start = (int) (at % BLOCK_BYTES);
            int count = Math.min(BLOCK_BYTES - start, from.remaining());
            byte[] block = current.block(index).clone();
            from.get(block, start, count);
            at += count;
            stranded.remove(index);
            change(new BlockWrite(index, Arrays.equals(block, ZEROS) ? ZEROS : block, at));
        }
    }

    void truncate(long size) {
        if (size < current.size) {
            badSectors.removeIf(sector -> sector * SECTOR_BYTES >= size);
            change(new Truncation(size));
        }
    }

    private void change(Change change) {
        change.applyTo(current);
        unsynced.add(change);
    }

    void sync() {
        unsynced.forEach(change -> change.applyTo(durable));
        unsynced.clear();
    }

    /** Makes these whole blocks durable and no others, unless a truncation has to be ordered before them. */
    void syncRange(long position, long end) {
        if (unsynced.stream().anyMatch(Truncation.class::isInstance)) {
            sync();
        }
        Predicate<Change> inRange =
                change -> change instanceof BlockWrite write && write.end > position && write.end <= end;
        unsynced.stream().filter(inRange).forEach(change -> change.applyTo(durable));
        unsynced.removeIf(inRange);
    }

    /** As Linux does, marks the unsynced blocks of this range clean without writing them. */
    void failSync(long position, long end) {
        for (var changes = unsynced.iterator(); changes.hasNext(); ) {
            if (changes.next() instanceof BlockWrite write && write.end > position && write.end <= end) {
                stranded.add(write.index);
                changes.remove();
            }
        }
    }

    /** Flips the bit in the page cache and on the medium. */
    void flipBit(long position, int bit) {
        if (position < 0 || position >= current.size) {
            throw new IllegalArgumentException("position " + position + " is not among " + current.size + " bytes");
        }
        long index = position / BLOCK_BYTES;
        current.blocks.put(index, flipped(current.block(index), position, bit));
        if (position < durable.size) {
            durable.blocks.put(index, flipped(durable.block(index), position, bit));
        }
        unsynced.replaceAll(change -> change instanceof BlockWrite write && write.index == index && position < write.end
                ? new BlockWrite(index, flipped(write.block, position, bit), write.end)
                : change);
    }

    private static byte[] flipped(byte[] block, long position, int bit) {
        byte[] copy = block.clone();
        copy[(int) (position % BLOCK_BYTES)] ^= (byte) (1 << bit);
        return copy;
    }

    /** Cuts the file in the page cache and on the medium. */
    void shorten(long size) {
        truncate(size);
        new Truncation(size).applyTo(durable);
    }

    void breakSector(long position) {
        badSectors.add(position / SECTOR_BYTES);
    }

    @Override
    public void losePower(RandomGenerator random) {
        if (!unsynced.isEmpty()) {
            landSomeChanges(random);
        }
        stranded.clear();
        current.blocks.clear();
        current.blocks.putAll(durable.blocks);
        current.size = durable.size;
    }

    private void landSomeChanges(RandomGenerator random) {
        // Everything lost, everything kept and a clean prefix are each far likelier than chance alone would make them.
        int intact = switch (random.nextInt(4)) {
            case 0 -> unsynced.size();
            case 1 -> random.nextInt(unsynced.size());
            default -> 0;
        };
        boolean restIsLost = random.nextBoolean();
        for (int i = 0; i < unsynced.size(); i++) {
            Change change = unsynced.get(i);
            if (i < intact || (!restIsLost && random.nextBoolean())) {
                change.applyTo(durable);
            } else if (!restIsLost && change instanceof BlockWrite write && random.nextBoolean()) {
                write.tearInto(durable, random);
            }
        }
        unsynced.clear();
    }
}
