package dev.millrace.storage.cleaner;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/** Several files that are let go of together. */
final class Closeables {
    private Closeables() {}

    /** A failure does not spare the rest. */
    static void closeAll(List<? extends Closeable> all) throws IOException {
        if (!all.isEmpty()) {
            Closeable first = all.get(0);
            try (first) {
                closeAll(all.subList(1, all.size()));
            }
        }
    }
}
