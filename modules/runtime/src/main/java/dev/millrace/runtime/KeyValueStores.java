package dev.millrace.runtime;

import java.io.IOException;
import java.nio.file.Path;

/** A machine's key-value stores, each in a folder of its own. Calls block. */
public interface KeyValueStores {
    /** The volume is full. Unlike any other failure, this says nothing against what the store holds. */
    final class NoRoomException extends IOException {
        private static final long serialVersionUID = 1;

        public NoRoomException(String message) {
            super(message);
        }
    }

    /** Creates an empty store if there is none. */
    KeyValueStore open(Path folder) throws IOException;

    /** Deletes a store that is not open, whatever its state. */
    void delete(Path folder) throws IOException;
}
