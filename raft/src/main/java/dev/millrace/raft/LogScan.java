package dev.millrace.raft;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * The frames of one generation of the log, each from a copy that has it whole.
 *
 * @param source the copy whose header names this generation
 * @param payloads all that can be reached
 * @param sealedCount how many of them a seal follows; the rest were never promised, or the log is damaged
 * @param endPosition where nothing more could be read
 */
record LogScan(LogFormat format, int source, List<ByteBuffer> payloads, int sealedCount, int endPosition) {
    /** The newest generation that is sealed, or else the newest. Empty if no copy has a header. */
    static Optional<LogScan> of(List<byte[]> copies) throws IOException {
        List<LogScan> scans = new ArrayList<>();
        for (int source = 0; source < copies.size(); source++) {
            Optional<LogFormat> format = LogFormat.of(copies.get(source));
            if (format.isPresent()
                    && scans.stream().noneMatch(scan -> scan.format().equals(format.get()))) {
                scans.add(scan(format.get(), source, copies));
            }
        }
        return scans.stream()
                .max(Comparator.comparing(LogScan::isSealed)
                        .thenComparingLong(scan -> scan.format().generation())
                        .thenComparing(LogScan::source, Comparator.reverseOrder()));
    }

    boolean isSealed() {
        return sealedCount > 0;
    }

    List<ByteBuffer> sealedPayloads() {
        return payloads.subList(0, sealedCount);
    }

    private static LogScan scan(LogFormat format, int source, List<byte[]> copies) {
        List<ByteBuffer> payloads = new ArrayList<>();
        int sealedCount = 0;
        int position = LogFormat.HEADER_BYTES;
        while (true) {
            List<ByteBuffer> found = payloadsAt(format, copies, position);
            if (!found.stream().allMatch(ByteBuffer::hasRemaining)) {
                sealedCount = payloads.size();
            }
            Optional<ByteBuffer> next =
                    found.stream().filter(ByteBuffer::hasRemaining).findFirst();
            if (next.isEmpty()) {
                return new LogScan(format, source, payloads, sealedCount, position);
            }
            payloads.add(next.get());
            position += LogFormat.frameBytes(next.get().remaining());
        }
    }

    private static List<ByteBuffer> payloadsAt(LogFormat format, List<byte[]> copies, int position) {
        return copies.stream()
                .flatMap(copy -> format.payloadAt(copy, position).stream())
                .toList();
    }
}
