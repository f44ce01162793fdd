package dev.millrace.chaos.real.faults;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Path;

/** A bit that was flipped in a file, and the byte that resulted. */
record FlippedBit(Path file, long position, int bit, int damagedByte) {
    static FlippedBit flip(Path file, long position, int bit) {
        try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rwd")) {
            open.seek(position);
            int damagedByte = open.read() ^ (1 << bit);
            open.seek(position);
            open.write(damagedByte);
            return new FlippedBit(file, position, bit, damagedByte);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    boolean remains() {
        try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "r")) {
            open.seek(position);
            return open.read() == damagedByte;
        } catch (FileNotFoundException replaced) {
            return false;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public String toString() {
        return "bit " + bit + " of byte " + position + " of " + file.getFileName();
    }
}
