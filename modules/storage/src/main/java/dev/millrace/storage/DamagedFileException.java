package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import java.io.IOException;
import java.nio.file.Path;

/** A file does not hold what was synced to it. */
final class DamagedFileException extends IOException {
    private static final long serialVersionUID = 1;

    DamagedFileException(Path file, String evidence) {
        super(file + " is damaged: " + evidence);
    }

    static void requireExists(Disk disk, Path file) throws IOException {
        if (!disk.exists(file)) {
            throw new DamagedFileException(file, "it is missing");
        }
    }
}
