package dev.millrace.kafka;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.MessageSizeAccumulator;
import org.apache.kafka.common.protocol.ObjectSerializationCache;
import org.apache.kafka.common.protocol.Writable;
import org.apache.kafka.common.record.internal.BaseRecords;

/** Writes one response's frame into a pooled direct buffer. Large runs of batches stay where they are. */
final class ResponseWriter implements Writable {
    /** A frame, as pieces to be sent in order. Whoever is handed it releases them. */
    record Frame(List<ByteBuf> pieces, int sizeBytes) {
        static final Frame NONE = new Frame(List.of(), 0);
    }

    private record Splice(int position, ByteBuf batches) {}

    private final ByteBuf out;
    private final List<Splice> splices = new ArrayList<>();

    private ResponseWriter(ByteBuf out) {
        this.out = out;
    }

    /** {@code copiedBytes} is the size of the body's records that are {@link FetchedRecords#isCopied}. */
    static Frame write(ByteBufAllocator allocator, RequestHeader header, ApiMessage body, int copiedBytes) {
        var strings = new ObjectSerializationCache();
        var size = new MessageSizeAccumulator();
        boolean hasTags = header.api().responseHeaderHasTags(header.version());
        size.addBytes(2 * Integer.BYTES + (hasTags ? 1 : 0));
        short version = header.api().responseVersion(header.version());
        body.addSize(size, strings, version);

        ByteBuf out = allocator.directBuffer(size.sizeExcludingZeroCopy() + copiedBytes);
        try {
            out.writeInt(size.totalSize() - Integer.BYTES).writeInt(header.correlationId());
            if (hasTags) {
                out.writeByte(0);
            }
            var writer = new ResponseWriter(out);
            body.write(writer, strings, version);
            return new Frame(writer.retainedPieces(), size.totalSize());
        } finally {
            out.release();
        }
    }

    private List<ByteBuf> retainedPieces() {
        if (splices.isEmpty()) {
            return List.of(out.retain());
        }
        List<ByteBuf> pieces = new ArrayList<>(2 * splices.size() + 1);
        for (Splice splice : splices) {
            pieces.add(out.readRetainedSlice(splice.position() - out.readerIndex()));
            pieces.add(splice.batches().retain());
        }
        pieces.add(out.retain());
        return pieces;
    }

    @Override
    public void writeRecords(BaseRecords records) {
        var fetched = (FetchedRecords) records;
        ByteBuf batches = fetched.batches();
        if (fetched.isCopied()) {
            out.writeBytes(batches, batches.readerIndex(), batches.readableBytes());
        } else {
            splices.add(new Splice(out.writerIndex(), batches));
        }
    }

    @Override
    public void writeByte(byte value) {
        out.writeByte(value);
    }

    @Override
    public void writeShort(short value) {
        out.writeShort(value);
    }

    @Override
    public void writeInt(int value) {
        out.writeInt(value);
    }

    @Override
    public void writeLong(long value) {
        out.writeLong(value);
    }

    @Override
    public void writeDouble(double value) {
        out.writeDouble(value);
    }

    @Override
    public void writeByteArray(byte[] bytes) {
        out.writeBytes(bytes);
    }

    @Override
    public void writeByteBuffer(ByteBuffer bytes) {
        out.writeBytes(bytes.duplicate());
    }

    @Override
    public void writeUnsignedVarint(int value) {
        writeUnsignedVarlong(Integer.toUnsignedLong(value));
    }

    @Override
    public void writeVarint(int value) {
        writeVarlong(value);
    }

    @Override
    public void writeVarlong(long value) {
        writeUnsignedVarlong((value << 1) ^ (value >> 63));
    }

    private void writeUnsignedVarlong(long value) {
        long rest = value;
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            out.writeByte((int) rest | 0x80);
        }
        out.writeByte((int) rest);
    }
}
