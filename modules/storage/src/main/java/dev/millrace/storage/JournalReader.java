package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import dev.millrace.runtime.Salvage;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** Reads the journal in large pieces; or, once a read has failed, only what is asked for, around the bad sectors. */
final class JournalReader implements Closeable {
    private final Disk disk;
    private final Path path;
    private final BlockReader blocks;
    private boolean failed;
    private int badReads;

    JournalReader(Disk disk, Path path, ByteBuffer scratch, long expectedEnd) throws IOException {
        this.disk = disk;
        this.path = path;
        this.blocks = new BlockReader(disk, path, scratch, expectedEnd);
    }

    long size() throws IOException {
        return blocks.size();
    }

    /** From the start of a block; good until the next call. It may be short if the file ends first. */
    ByteBuffer read(long position, int length) throws IOException {
        if (!failed) {
            try {
                return blocks.read(position, length);
            } catch (IOException e) {
                failed = true;
            }
        }
        try (DiskFile file = disk.open(path, Disk.Mode.READ)) {
            Salvage found = Salvage.read(file, position, length);
            badReads += found.wasReadable() ? 0 : 1;
            return found.bytes();
        }
    }

    /** How many reads have given zeros in place of a bad sector. */
    int badReads() {
        return badReads;
    }

    @Override
    public void close() throws IOException {
        blocks.close();
    }
}
