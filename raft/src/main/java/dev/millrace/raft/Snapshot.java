package dev.millrace.raft;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.UnsafeByteOperations;
import dev.millrace.proto.raft.SnapshotBody;
import dev.millrace.proto.raft.Tip;
import java.io.IOException;
import java.nio.ByteBuffer;

/** A snapshot, and its bytes as they are stored and sent. The body's chunks are views of those bytes. */
record Snapshot(SnapshotBody body, ByteString bytes) {
    static final int MAGIC = 0x4D52_5253; // MRRS
    private static final int VERSION = 1;
    /** Magic, version and the body's length. */
    private static final int HEADER_BYTES = 12;
    /** A CRC32C of all that precedes it. */
    private static final int FOOTER_BYTES = 4;

    /** The bytes are not those that were written. */
    static final class Damaged extends IOException {
        private static final long serialVersionUID = 1;

        Damaged(String message) {
            super(message);
        }
    }

    static Snapshot encode(SnapshotBody body) throws IOException {
        int bodyBytes = body.getSerializedSize();
        ByteBuffer out = ByteBuffer.allocate(HEADER_BYTES + bodyBytes + FOOTER_BYTES);
        out.putInt(MAGIC).putInt(VERSION).putInt(bodyBytes).put(body.toByteArray());
        out.putInt(Checksums.of(out.slice(0, out.position())));
        return decode(out.array());
    }

    /** Takes over the array, which may go on past the footer. */
    static Snapshot decode(byte[] bytes) throws IOException {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        int bodyBytes = bytes.length < HEADER_BYTES ? -1 : in.getInt(2 * Integer.BYTES);
        if (bodyBytes < 0 || bodyBytes > bytes.length - HEADER_BYTES - FOOTER_BYTES) {
            throw new Damaged("its footer is missing");
        }
        int checkedBytes = HEADER_BYTES + bodyBytes;
        if (in.getInt(0) != MAGIC || in.getInt(checkedBytes) != Checksums.of(in.slice(0, checkedBytes))) {
            throw new Damaged("its checksum is wrong");
        }
        int version = in.getInt(Integer.BYTES);
        if (version != VERSION) {
            throw new IOException("The metadata snapshot has format version " + version + ", and this release reads "
                    + VERSION + ". Run the release that wrote it.");
        }
        ByteString whole = UnsafeByteOperations.unsafeWrap(bytes, 0, checkedBytes + FOOTER_BYTES);
        CodedInputStream body =
                whole.substring(HEADER_BYTES, HEADER_BYTES + bodyBytes).newCodedInput();
        body.enableAliasing(true);
        return new Snapshot(SnapshotBody.parseFrom(body), whole);
    }

    Tip tip() {
        return body.getTip();
    }

    long end() {
        return tip().getEnd();
    }
}
