package dev.millrace.storage;

import static dev.millrace.storage.DamageStory.JOURNAL;
import static dev.millrace.storage.SimulatedStore.HOME;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import dev.millrace.runtime.sim.Machine;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.random.RandomGenerator;

/** Flips one bit of what recovery reads, in a place where it is likely to matter. */
record ModelDamage(Machine machine, RandomGenerator random) {
    private static final int GENERATION_AT = 8;

    private record Written(int position, long generation, FrameFormat.Header header) {}

    /** Ends the process. Returns whether the journal may have been damaged. */
    boolean maybeFlip() throws IOException {
        int choice = random.nextInt(3);
        if (choice == 0) {
            machine.cutPower(); // So that the frames that are seen are there to stay.
        }
        machine.restart();
        switch (choice) {
            case 0 -> flipInJournal();
            case 1 -> flipInOneCopy();
            default -> {}
        }
        return choice == 0;
    }

    private void flipInJournal() throws IOException {
        List<Written> frames = frames();
        if (frames.isEmpty()) {
            return;
        }
        // A run's first frame starts the file. Damage to its last cannot be told from a torn write.
        List<Written> lastButOneFirst = frames.stream()
                .filter(frame -> frame.generation() == frames.get(0).generation())
                .sorted(Comparator.comparingLong(frame -> -frame.header().sequence()))
                .skip(1)
                .limit(4)
                .toList();
        if (!lastButOneFirst.isEmpty()) {
            Written frame = lastButOneFirst.get(random.nextInt(lastButOneFirst.size()));
            flip(JOURNAL, frame.position(), Math.min(frame.header().lengthBytes(), random.nextBoolean() ? 100 : 4096));
        }
    }

    private void flipInOneCopy() throws IOException {
        List<Path> files = machine.files().stream()
                .filter(file -> HOME.equals(file.getParent()))
                .filter(file -> file.getFileName().toString().matches("identity|checkpoint|manifest.*"))
                .toList();
        if (!files.isEmpty()) {
            Path file = files.get(random.nextInt(files.size()));
            int size = bytesOf(file).limit();
            if (size == 2 * Disk.BLOCK_BYTES) {
                flip(file, random.nextInt(2) * Disk.BLOCK_BYTES, 40);
            } else if (size > 0) {
                flip(file, 0, size);
            }
        }
    }

    private List<Written> frames() throws IOException {
        var frames = new ArrayList<Written>();
        ByteBuffer journal = machine.disk().exists(JOURNAL) ? bytesOf(JOURNAL) : ByteBuffer.allocate(0);
        for (int at = 0; at + Disk.BLOCK_BYTES <= journal.limit(); at += Disk.BLOCK_BYTES) {
            long generation = journal.getLong(at + GENERATION_AT);
            Optional<FrameFormat.Header> header = FrameFormat.header(journal.slice(at, Disk.BLOCK_BYTES), generation);
            if (header.isPresent()) {
                frames.add(new Written(at, generation, header.get()));
            }
        }
        return frames;
    }

    private void flip(Path file, int from, int length) {
        machine.flipBit(file, from + random.nextInt(length), random.nextInt(Byte.SIZE));
    }

    private ByteBuffer bytesOf(Path path) throws IOException {
        try (DiskFile file = machine.disk().open(path, Disk.Mode.READ)) {
            ByteBuffer bytes = ByteBuffer.allocate((int) file.size());
            file.read(bytes, 0);
            return bytes.flip();
        }
    }
}
