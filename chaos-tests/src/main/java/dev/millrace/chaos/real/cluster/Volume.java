package dev.millrace.chaos.real.cluster;

import java.nio.file.Path;

/** Where a node keeps its data. */
public interface Volume extends AutoCloseable {
    Path path();

    /** Makes the volume new and empty. No process may be using it. */
    void erase();

    /** Leaves the data where it is. */
    @Override
    default void close() {}

    /** A folder on the machine's own file system. */
    record Plain(Path path) implements Volume {
        @Override
        public void erase() {
            Folders.delete(path);
            Folders.create(path.resolve("lost+found"));
        }
    }
}
