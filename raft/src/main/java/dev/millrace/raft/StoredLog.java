package dev.millrace.raft;

import dev.millrace.proto.raft.Entry;
import dev.millrace.proto.raft.HardState;
import dev.millrace.proto.raft.LogFrame;
import dev.millrace.proto.raft.SnapshotBody;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Reads what a node has stored of the replicated log, for a person to see. It writes nothing, and locks nothing. */
public final class StoredLog {
    /** Hears what is found, in this order: the snapshot, the log, and its entries. */
    public interface Listener {
        void snapshot(SnapshotBody snapshot) throws IOException;

        void log(HardState state, long start, long end, long committedEnd) throws IOException;

        void entry(long offset, Entry entry, boolean isCommitted) throws IOException;

        /** Damage, in a sentence that names the file. Whatever can still be read is passed on. */
        void flaw(String what);
    }

    private static final int FILE_BYTES_MAX = Integer.MAX_VALUE - 8;

    private final Disk disk;
    private final Listener listener;

    public StoredLog(Disk disk, Listener listener) {
        this.disk = disk;
        this.listener = listener;
    }

    /** Whether the folder has either copy of the log or of the snapshot. */
    public boolean isIn(Path folder) throws IOException {
        return !copies(folder, RaftStore.LOG_NAME).isEmpty()
                || !copies(folder, RaftStore.SNAPSHOT_NAME).isEmpty();
    }

    /** Reads what a node would recover there: each part from a copy that has it whole, and each entry once. */
    public void readFolder(Path folder) throws IOException {
        long snapshotEnd = readSnapshot(copies(folder, RaftStore.SNAPSHOT_NAME));
        List<Path> logs = copies(folder, RaftStore.LOG_NAME);
        if (logs.isEmpty()) {
            listener.flaw(folder + " has no copy of the log");
            return;
        }
        long start = readLog(logs, snapshotEnd);
        if (start > snapshotEnd) {
            listener.flaw(folder + " has no whole snapshot of the entries below offset " + start);
        }
    }

    /**
     * Reads one copy of the log or of the snapshot.
     *
     * @throws IOException also if it is neither
     */
    public void readFile(Path file) throws IOException {
        int magic = ByteBuffer.wrap(read(file, Integer.BYTES)).getInt();
        switch (magic) {
            case LogFormat.MAGIC -> readLog(List.of(file), 0);
            case Snapshot.MAGIC -> readSnapshot(List.of(file));
            default -> throw new IOException(file + " does not begin as a metadata log or snapshot does");
        }
    }

    /** Answers with its end, or 0. A file of zeros is the room that is set aside for the first snapshot. */
    private long readSnapshot(List<Path> files) throws IOException {
        Snapshot latest = null;
        for (Path file : files) {
            byte[] bytes = readAll(file);
            try {
                Snapshot found = Snapshot.decode(bytes);
                latest = latest == null || found.end() > latest.end() ? found : latest;
            } catch (Snapshot.Damaged e) {
                if (!isBlank(bytes)) {
                    listener.flaw(file + " is damaged: " + e.getMessage());
                }
            }
        }
        if (latest == null) {
            return 0;
        }
        listener.snapshot(latest.body());
        return latest.end();
    }

    /** Passes on the entries from that offset on. Answers with the log's start, or 0. */
    private long readLog(List<Path> files, long from) throws IOException {
        List<byte[]> copies = new ArrayList<>();
        for (Path file : files) {
            copies.add(readAll(file));
            check(file, copies.get(copies.size() - 1));
        }
        List<ByteBuffer> payloads = LogScan.of(copies)
                .map(scan -> scan.isSealed() ? scan.sealedPayloads() : scan.payloads())
                .orElse(List.of());
        if (payloads.isEmpty()) {
            return 0;
        }
        LogFrame frame = LogFrame.parseFrom(payloads.get(0).duplicate());
        RaftLog log = new RaftLog(frame.getAfter());
        for (ByteBuffer payload : payloads) {
            frame = LogFrame.parseFrom(payload);
            log.replay(frame);
        }
        listener.log(frame.getState(), log.start(), log.end(), log.committedEnd());
        for (long offset = Math.max(from, log.start()); offset < log.end(); offset++) {
            listener.entry(offset, log.entry(offset), offset < log.committedEnd());
        }
        return log.start();
    }

    private void check(Path file, byte[] copy) throws IOException {
        Optional<LogScan> scan = LogScan.of(List.of(copy));
        if (scan.isEmpty()) {
            listener.flaw(file + " is damaged in its header");
        } else if (!scan.get().isSealed()) {
            listener.flaw(file + " is damaged at byte " + scan.get().endPosition() + ", or was being written");
        }
    }

    private List<Path> copies(Path folder, String name) throws IOException {
        List<Path> present = new ArrayList<>();
        for (Path copy : MirroredFile.copies(folder, name)) {
            if (disk.exists(copy)) {
                present.add(copy);
            }
        }
        return present;
    }

    private byte[] readAll(Path file) throws IOException {
        try (DiskFile opened = disk.open(file, Disk.Mode.READ)) {
            if (opened.size() > FILE_BYTES_MAX) {
                throw new IOException(file + " is larger than any metadata log or snapshot");
            }
            return read(file, (int) opened.size());
        }
    }

    /** What the file lacks is zeros. */
    private byte[] read(Path file, int bytes) throws IOException {
        try (DiskFile opened = disk.open(file, Disk.Mode.READ)) {
            ByteBuffer buffer = ByteBuffer.allocate(bytes);
            opened.read(buffer, 0);
            return buffer.array();
        }
    }

    private static boolean isBlank(byte[] bytes) {
        return IntStream.range(0, bytes.length).allMatch(at -> bytes[at] == 0);
    }
}
