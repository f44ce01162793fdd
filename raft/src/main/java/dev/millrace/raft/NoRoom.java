package dev.millrace.raft;

import java.io.IOException;
import java.nio.file.Path;

/** A file could not be opened or made larger. Unlike a failed sync, this may be tried again. */
final class NoRoom extends IOException {
    private static final long serialVersionUID = 1;

    NoRoom(Path path, long bytes) {
        super("the disk has no room for " + bytes + " more bytes of " + path);
    }

    NoRoom(Path path, IOException cause) {
        super(path + " cannot be opened or extended (" + cause + ")", cause);
    }
}
