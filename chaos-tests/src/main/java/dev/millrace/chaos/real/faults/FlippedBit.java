package dev.millrace.chaos.real.faults;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** A bit that was flipped in a file, known again by the bytes around it. */
public final class FlippedBit {
    private static final int CONTEXT_BYTES = 64;

    private final Path file;
    private final long position;
    private final int bit;
    private final byte[] context;

    private FlippedBit(Path file, long position, int bit) {
        this.file = file;
        this.position = position;
        this.bit = bit;
        toggle();
        this.context = readContext();
    }

    static FlippedBit flip(Path file, long position, int bit) {
        return new FlippedBit(file, position, bit);
    }

    /** Puts the bit back unless it has been repaired, and says whether it had to. No process may be using the file. */
    public boolean undo() {
        boolean remains = Files.exists(file) && Arrays.equals(readContext(), context);
        if (remains) {
            toggle();
        }
        return remains;
    }

    @Override
    public String toString() {
        return "bit " + bit + " of byte " + position + " of " + file.getFileName();
    }

    private void toggle() {
        try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rwd")) {
            open.seek(position);
            int old = open.read();
            open.seek(position);
            open.write(old ^ (1 << bit));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The bytes up to and with the flipped one, which stay as they are while the file grows. */
    private byte[] readContext() {
        try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "r")) {
            if (open.length() <= position) {
                return new byte[0];
            }
            byte[] bytes = new byte[(int) Math.min(CONTEXT_BYTES, position + 1)];
            open.seek(position + 1 - bytes.length);
            open.readFully(bytes);
            return bytes;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
