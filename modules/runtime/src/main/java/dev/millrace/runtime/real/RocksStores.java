package dev.millrace.runtime.real;

import dev.millrace.runtime.KeyValueStore;
import dev.millrace.runtime.KeyValueStores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.rocksdb.NativeLibraryLoader;
import org.rocksdb.RocksDB;

/** Stores in RocksDB. Its native library is loaded when the first is opened. */
public final class RocksStores implements KeyValueStores {
    private static boolean libraryLoaded;

    @Override
    public KeyValueStore open(Path folder) throws IOException {
        Files.createDirectories(folder);
        loadLibrary(folder);
        return new RocksStore(folder);
    }

    @Override
    public void delete(Path folder) throws IOException {
        deleteTree(folder);
    }

    /** Through the temporary folder, which needs no room on the data volume; failing that, as under noexec, the store's. */
    private static synchronized void loadLibrary(Path storeFolder) throws IOException {
        if (libraryLoaded) {
            return;
        }
        try {
            loadLibraryThrough(Path.of(System.getProperty("java.io.tmpdir")));
        } catch (IOException e) {
            loadLibraryThrough(storeFolder);
        }
        libraryLoaded = true;
    }

    /** The copy is deleted once it is mapped. RocksDB would keep it until a clean exit, and so leave one at each kill. */
    private static void loadLibraryThrough(Path folder) throws IOException {
        Path scratch = Files.createTempDirectory(folder, "millrace-rocksdb-");
        try {
            NativeLibraryLoader.getInstance()
                    .loadLibrary(scratch.toAbsolutePath().toString());
            RocksDB.loadLibrary();
        } catch (UnsatisfiedLinkError | RuntimeException e) {
            throw new IOException("cannot load RocksDB's native library through " + folder + ": " + e.getMessage(), e);
        } finally {
            deleteTree(scratch);
        }
    }

    private static void deleteTree(Path path) throws IOException {
        if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
            try (Stream<Path> entries = Files.list(path)) {
                for (Path entry : entries.toList()) {
                    deleteTree(entry);
                }
            }
        }
        Files.deleteIfExists(path);
    }
}
