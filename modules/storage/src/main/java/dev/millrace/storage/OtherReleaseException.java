package dev.millrace.storage;

import java.io.IOException;
import java.nio.file.Path;

/** A file is intact, but not in a format of this release. It is never treated as damage. */
final class OtherReleaseException extends IOException {
    private static final long serialVersionUID = 1;

    OtherReleaseException(Path file, String what) {
        super(file + " has " + what + ", which this release cannot read. Start the release that wrote it");
    }
}
