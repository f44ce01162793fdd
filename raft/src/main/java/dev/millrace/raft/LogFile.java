package dev.millrace.raft;

import com.google.protobuf.ByteString;
import dev.millrace.proto.raft.LogFrame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;

/**
 * The log's frames, one for each write, in two copies. A write puts its frame on the seal, and a new seal after it, and
 * counts only once both copies have it. So a seal in either copy proves that nothing after it was ever promised, and a
 * log whose frames lead to no seal has lost something: damage is never taken for a torn write.
 */
final class LogFile {
    private final MirroredFile file;
    private final SplittableRandom salts;
    private LogFormat format = new LogFormat(0, 0);
    /** About what the frames would take as one. */
    private long payloadBytes;

    LogFile(MirroredFile file, long seed) {
        this.file = file;
        this.salts = new SplittableRandom(seed);
    }

    /** The frames, each from a copy that has it whole. None if the two together do not make a sealed log. */
    List<LogFrame> recover() throws IOException {
        Optional<LogScan> scan = LogScan.of(file.readCopies());
        if (scan.isEmpty()) {
            return List.of();
        }
        format = scan.get().format();
        return scan.get().isSealed()
                ? adopt(scan.get().sealedPayloads(), scan.get().source())
                : List.of();
    }

    /** Durable on return, unless it returns false: the frame does not fit, and the log has to be rewritten. */
    boolean append(LogFrame frame) throws IOException {
        if (file.size() + LogFormat.frameBytes(frame.getSerializedSize()) > file.capacityBytes()) {
            return false;
        }
        int position = file.size() - LogFormat.SEAL_BYTES;
        file.replaceTail(position, format.sealed(frame, position));
        payloadBytes += frame.getSerializedSize();
        return true;
    }

    /** Starts a generation with one frame, which gives back the padding of all the others. Durable on return. */
    void rewrite(LogFrame whole) throws IOException {
        LogFormat next = new LogFormat(format.generation() + 1, salts.nextLong());
        file.replace(next.header().concat(next.sealed(whole, LogFormat.HEADER_BYTES)));
        format = next;
        payloadBytes = whole.getSerializedSize();
    }

    /** Returns false if the log is living off its reserve. */
    boolean topUpReserve() throws IOException {
        return file.reserveAfter(LogFormat.HEADER_BYTES + payloadBytes + LogFormat.SEAL_BYTES);
    }

    private List<LogFrame> adopt(List<ByteBuffer> payloads, int source) throws IOException {
        List<LogFrame> frames = new ArrayList<>();
        ByteString content = format.header();
        for (ByteBuffer payload : payloads) {
            content = content.concat(format.frame(payload, content.size()));
            payloadBytes += payload.remaining();
            frames.add(LogFrame.parseFrom(payload));
        }
        file.adopt(content.concat(format.seal(content.size())), source);
        return frames;
    }
}
