package dev.millrace.runtime.sim;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The names on a simulated disk: as they are now, as they are on the medium, and the changes in between. */
final class FileTree {
    /** A file or a folder. */
    interface Entry {
        /** Falls back to what is durable, plus some of what is not. */
        void losePower(RandomGenerator random);
    }

    private static final class Folder implements Entry {
        final Map<String, Entry> current = new TreeMap<>();
        final Map<String, Entry> durable = new TreeMap<>();
        boolean readable = true;

        void add(String name, Entry entry) {
            current.put(name, entry);
            durable.put(name, entry);
        }

        void collect(Set<Entry> entries) {
            for (Entry entry : current.values()) {
                entries.add(entry);
                if (entry instanceof Folder folder) {
                    folder.collect(entries);
                }
            }
        }

        @Override
        public void losePower(RandomGenerator random) {
            current.clear();
            current.putAll(durable);
            current.values().forEach(entry -> entry.losePower(random));
        }
    }

    private record Name(Folder folder, String text) {}

    /** A create has no {@code from}, and a delete no {@code to}. It happens wholly or not at all. */
    private record Move(
            Entry entry, @Nullable Name from, @Nullable Name to) {
        void applyTo(Function<Folder, Map<String, Entry>> names) {
            if (from != null) {
                names.apply(from.folder).remove(from.text);
            }
            if (to != null) {
                names.apply(to.folder).put(to.text, entry);
            }
        }

        List<Name> names() {
            return Stream.of(from, to).filter(Objects::nonNull).toList();
        }
    }

    private final Folder root = new Folder();
    private final List<Move> unsynced = new ArrayList<>();

    /** A new volume mounted at {@code /data}, with the folder that only root may read. */
    static FileTree freshVolume() {
        Folder lostAndFound = new Folder();
        lostAndFound.readable = false;
        Folder data = new Folder();
        data.add("lost+found", lostAndFound);
        FileTree tree = new FileTree();
        tree.root.add("data", data);
        return tree;
    }

    /** A folder takes one block. A deleted file keeps its blocks while it is open. */
    long usedBlocks(Collection<FileData> open) {
        Set<Entry> entries = new HashSet<>(open);
        root.collect(entries);
        long blocks = 0;
        for (Entry entry : entries) {
            blocks += entry instanceof FileData file ? file.blockCount() : 1;
        }
        return blocks;
    }

    /** Every file, sorted. */
    List<Path> files() {
        List<Path> paths = new ArrayList<>();
        addFiles(root, Path.of("/"), paths);
        return paths;
    }

    private static void addFiles(Folder folder, Path path, List<Path> paths) {
        folder.current.forEach((name, entry) -> {
            if (entry instanceof Folder inner) {
                addFiles(inner, path.resolve(name), paths);
            } else {
                paths.add(path.resolve(name));
            }
        });
    }

    boolean exists(Path path) {
        return find(path) != null;
    }

    FileData file(Path path) throws IOException {
        if (existing(path) instanceof FileData file) {
            return file;
        }
        throw new FileSystemException(path.toString(), null, "Is a directory");
    }

    List<String> list(Path path) throws IOException {
        return List.copyOf(folder(path).current.keySet());
    }

    FileData createFile(Path path) throws IOException {
        FileData file = new FileData();
        move(file, null, name(path));
        return file;
    }

    void createFolder(Path path) throws IOException {
        Entry entry = find(path);
        if (entry == null) {
            move(new Folder(), null, name(path));
        } else if (entry instanceof FileData) {
            throw new FileAlreadyExistsException(path.toString());
        }
    }

    void rename(Path from, Path to) throws IOException {
        checkNotFullFolder(to);
        move(existing(from), name(from), name(to));
    }

    void delete(Path path) throws IOException {
        checkNotFullFolder(path);
        if (exists(path)) {
            move(existing(path), name(path), null);
        }
    }

    /** As {@link #delete}, but no power cut brings the file back. */
    void remove(Path path) throws IOException {
        FileData file = file(path);
        delete(path);
        for (Move move : unsynced) {
            if (move.entry.equals(file) && move.from != null) {
                move.from.folder.durable.values().remove(file);
            }
        }
        unsynced.removeIf(move -> move.entry.equals(file));
    }

    /** Makes the folder's changes durable, and with a move to or from elsewhere, the changes there that led to it. */
    void syncFolder(Path path) throws IOException {
        Folder folder = folder(path);
        Set<Name> needed = new HashSet<>();
        List<Move> synced = new ArrayList<>();
        for (int i = unsynced.size() - 1; i >= 0; i--) {
            List<Name> names = unsynced.get(i).names();
            if (names.stream().anyMatch(name -> name.folder.equals(folder) || needed.contains(name))) {
                needed.addAll(names);
                synced.add(0, unsynced.remove(i));
            }
        }
        synced.forEach(move -> move.applyTo(each -> each.durable));
    }

    /** Any of the unsynced changes may be undone, but no entry gets a later name without its earlier ones. */
    void losePower(RandomGenerator random) {
        Set<Entry> stuck = new HashSet<>();
        int keptPercent = 50 * random.nextInt(3);
        for (Move move : unsynced) {
            if (!stuck.contains(move.entry) && random.nextInt(100) < keptPercent) {
                move.applyTo(folder -> folder.durable);
            } else {
                stuck.add(move.entry);
            }
        }
        unsynced.clear();
        root.losePower(random);
    }

    private void move(Entry entry, @Nullable Name from, @Nullable Name to) {
        Move move = new Move(entry, from, to);
        move.applyTo(folder -> folder.current);
        unsynced.add(move);
    }

    private void checkNotFullFolder(Path path) throws IOException {
        if (find(path) instanceof Folder && !folder(path).current.isEmpty()) {
            throw new DirectoryNotEmptyException(path.toString());
        }
    }

    private Name name(Path path) throws IOException {
        Path absolute = absolute(path);
        Path parent = absolute.getParent();
        if (parent == null) {
            throw new FileSystemException(path.toString(), null, "Is the root");
        }
        return new Name(folder(parent), absolute.getFileName().toString());
    }

    private Folder folder(Path path) throws IOException {
        if (existing(path) instanceof Folder folder) {
            if (!folder.readable) {
                throw new AccessDeniedException(path.toString());
            }
            return folder;
        }
        throw new NotDirectoryException(path.toString());
    }

    private Entry existing(Path path) throws IOException {
        Entry entry = find(path);
        if (entry == null) {
            throw new NoSuchFileException(path.toString());
        }
        return entry;
    }

    private @Nullable Entry find(Path path) {
        Entry entry = root;
        String text = absolute(path).toString();
        for (int start = 1, end; start < text.length(); start = end + 1) {
            int slash = text.indexOf('/', start);
            end = slash < 0 ? text.length() : slash;
            entry = entry instanceof Folder folder ? folder.current.get(text.substring(start, end)) : null;
        }
        return entry;
    }

    private static Path absolute(Path path) {
        boolean isPlain = path.isAbsolute() && !path.toString().contains("/.");
        return isPlain ? path : Path.of("/").resolve(path).normalize();
    }
}
