package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;

/** Where recovery puts what it cannot use, for a person to look at. Nothing here is ever read or deleted. */
final class Quarantine {
    static final int JOURNALS_MAX = 3;

    private static final String JOURNAL_PREFIX = "journal-";
    private static final int COPY_BYTES = 1 << 20;

    private final Disk disk;
    private final DataFolder folder;
    private final Path path;
    private final Path draft;
    private final Path unfinishedStore;

    Quarantine(Disk disk, DataFolder folder) {
        this.disk = disk;
        this.folder = folder;
        this.path = folder.path().resolve("quarantine");
        this.draft = path.resolve("journal.tmp");
        this.unfinishedStore = path.resolve("moving");
    }

    /**
     * Copies the journal, which stays in place so that a crash during recovery loses no more than the damage did.
     *
     * @return a sentence on where the copy is, or why there is none
     */
    String keepJournal(long generation, ByteBuffer scratch) throws IOException {
        Path target = path.resolve(JOURNAL_PREFIX + Long.toHexString(generation));
        if (disk.exists(draft)) {
            disk.delete(draft);
        }
        if (!disk.exists(target)) {
            if (journalsKept() >= JOURNALS_MAX) {
                return "No copy is kept, since " + path + " holds " + JOURNALS_MAX + " already";
            }
            try (var journal = new JournalReader(disk, folder.journalFile(), scratch, Integer.MAX_VALUE)) {
                if (journal.size() == 0 || !hasRoomToSpare(journal.size())) {
                    return "No copy is kept, since " + (journal.size() == 0 ? "it is empty" : "the disk lacks room");
                }
                copy(journal, target);
            }
        }
        return "A copy is kept as " + target;
    }

    /** Whether a crash fell between {@link #takeStore} and the end of {@link #finishStore}. */
    boolean isTakingStore() throws IOException {
        if (disk.exists(path)) {
            disk.syncFolder(path); // A process may have been killed just after it finished.
        }
        return disk.exists(unfinishedStore);
    }

    /** Moves the store's files here, or what is left of them. The journal stays if there is no room for a new one. */
    void takeStore(int journalBytes) throws IOException {
        createDurably(path, folder.path());
        createDurably(unfinishedStore, path);
        for (String name : disk.list(folder.path())) {
            Path file = folder.path().resolve(name);
            boolean isStore = file.equals(folder.logsFolder())
                    || file.equals(Manifest.headIn(folder.path()))
                    || ManifestFiles.FILE_NAME.matcher(name).matches()
                    || (file.equals(folder.journalFile()) && hasRoomToSpare(journalBytes));
            // If its name is taken, this is the empty one that was made in its place.
            if (isStore && !disk.exists(unfinishedStore.resolve(name))) {
                disk.rename(file, unfinishedStore.resolve(name));
            }
        }
        disk.syncFolder(unfinishedStore);
        createDurably(folder.logsFolder(), folder.path());
    }

    /** Once an empty store stands in its place. Gives the folder that holds the old one. */
    Path finishStore() throws IOException {
        int number = 1;
        while (disk.exists(path.resolve("store-" + number))) {
            number++;
        }
        Path target = path.resolve("store-" + number);
        disk.rename(unfinishedStore, target);
        disk.syncFolder(path);
        return target;
    }

    private long journalsKept() throws IOException {
        List<String> names = disk.exists(path) ? disk.list(path) : List.of();
        return names.stream().filter(name -> name.startsWith(JOURNAL_PREFIX)).count();
    }

    /** Twice as much must be left for the checkpoint that ends recovery, and for the node to go on. */
    private boolean hasRoomToSpare(long bytes) throws IOException {
        return disk.usableBytes(folder.path()) >= 3 * bytes;
    }

    private void copy(JournalReader journal, Path target) throws IOException {
        createDurably(path, folder.path());
        try (DiskFile file = disk.open(draft, Disk.Mode.WRITE)) {
            for (long position = 0; position < journal.size(); position += COPY_BYTES) {
                file.write(journal.read(position, (int) Math.min(COPY_BYTES, journal.size() - position)), position);
            }
            file.sync();
        }
        disk.rename(draft, target);
        disk.syncFolder(path);
    }

    private void createDurably(Path child, Path parent) throws IOException {
        disk.createFolder(child);
        disk.syncFolder(parent);
    }
}
