package dev.millrace.chaos.real.load;

import static java.util.Comparator.comparingLong;

import dev.millrace.chaos.history.Cursor;
import dev.millrace.chaos.real.cluster.Folders;
import dev.millrace.chaos.real.cluster.Node;
import dev.millrace.records.Batch;
import dev.millrace.records.RecordCursor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads a cleanly stopped node's segments as one more consumer, so that its replicas must agree with all that clients
 * saw. It takes the files as they lie, and asks the node's own code nothing but the batch format.
 */
public final class ReplicaAudit {
    private ReplicaAudit() {}

    public static void check(Node node, String topicId, Ledger ledger) {
        List<Cursor> cursors = ledger.cursors(node + "'s disk");
        for (int partition = 0; partition < Ledger.PARTITIONS; partition++) {
            List<Path> segments = segments(node.logFolder(topicId, partition));
            Cursor cursor = cursors.get(partition);
            for (int i = 0; i < segments.size(); i++) {
                long end = i + 1 < segments.size() ? baseOffset(segments.get(i + 1)) : Long.MAX_VALUE;
                read(segments.get(i), end, cursor, ledger);
            }
            ledger.reachedEnd(cursor);
        }
    }

    private static List<Path> segments(Path logFolder) {
        return Folders.files(logFolder).stream()
                .filter(file -> file.getFileName().toString().matches("\\d+-\\d+\\.log"))
                .sorted(comparingLong(ReplicaAudit::baseOffset))
                .toList();
    }

    private static long baseOffset(Path segment) {
        String name = segment.getFileName().toString();
        return Long.parseLong(name.substring(0, name.indexOf('-')));
    }

    /** Stops at what is no next batch: a file may have a tail that means nothing. If more was due, the cursor shows it. */
    private static void read(Path segment, long end, Cursor cursor, Ledger ledger) {
        try (FileChannel file = FileChannel.open(segment)) {
            long position = 0;
            for (long next = baseOffset(segment); next < end; ) {
                Batch batch = batchAt(file, position);
                if (batch == null || batch.baseOffset() != next) {
                    return;
                }
                RecordCursor records = new RecordCursor(batch);
                while (records.next()) {
                    ledger.read(cursor, records.offset(), records.copyValue());
                }
                next = batch.endOffset();
                position += batch.sizeBytes();
            }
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
