package dev.millrace.chaos.real.cluster;

import static java.util.Comparator.comparingLong;

import dev.millrace.records.Batch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** One replica's segments on a cleanly stopped node, read as they lie, with none of the storage module's code. */
public record StoredLog(Path folder) {
    public interface Visitor {
        /** Returns whether to go on. */
        boolean visit(Batch batch, Path segment, long position);
    }

    /** In order. A segment ends at what is no intact next batch, since a file may have a tail that means nothing. */
    public void forEachBatch(Visitor visitor) {
        List<Path> segments = segments();
        boolean goesOn = true;
        for (int i = 0; goesOn && i < segments.size(); i++) {
            long end = i + 1 < segments.size() ? baseOffset(segments.get(i + 1)) : Long.MAX_VALUE;
            goesOn = walk(segments.get(i), end, visitor);
        }
    }

    /** Empty if it has no segment. */
    public OptionalLong firstOffset() {
        return segments().stream().mapToLong(StoredLog::baseOffset).findFirst();
    }

    private List<Path> segments() {
        return Folders.files(folder).stream()
                .filter(file -> file.getFileName().toString().matches("\\d+-\\d+\\.log"))
                .sorted(comparingLong(StoredLog::baseOffset))
                .toList();
    }

    private static long baseOffset(Path segment) {
        String name = segment.getFileName().toString();
        return Long.parseLong(name.substring(0, name.indexOf('-')));
    }

    private static boolean walk(Path segment, long end, Visitor visitor) {
        try (FileChannel file = FileChannel.open(segment)) {
            long position = 0;
            for (long next = baseOffset(segment); next < end; ) {
                Batch batch = batchAt(file, position);
                if (batch == null || batch.baseOffset() != next) {
                    break;
                } else if (!visitor.visit(batch, segment, position)) {
                    return false;
                }
                next = batch.endOffset();
                position += batch.sizeBytes();
            }
            return true;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static @Nullable Batch batchAt(FileChannel file, long position) throws IOException {
        long leftBytes = file.size() - position;
        if (leftBytes < Batch.HEADER_BYTES) {
            return null;
        }
        int sizeBytes = Batch.sizeAt(read(file, position, Batch.PREFIX_BYTES), 0);
        if (sizeBytes < Batch.HEADER_BYTES || sizeBytes > leftBytes) {
            return null;
        }
        Batch batch = Batch.at(read(file, position, sizeBytes), 0);
        return batch.isIntact() ? batch : null;
    }

    private static ByteBuffer read(FileChannel file, long position, int length) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(length);
        while (bytes.hasRemaining()) {
            if (file.read(bytes, position + bytes.position()) < 0) {
                throw new IOException("a segment shrank while it was read");
            }
        }
        return bytes.flip();
    }
}
