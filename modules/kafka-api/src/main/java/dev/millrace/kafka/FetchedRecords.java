package dev.millrace.kafka;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.apache.kafka.common.record.internal.RecordsSend;

/** Fetched batches, in the shape that the codec takes. It does not own them. */
record FetchedRecords(ByteBuf batches) implements BaseRecords {
    /** Several clients reject null records, which the schema allows: send these. */
    static final FetchedRecords NONE = new FetchedRecords(Unpooled.EMPTY_BUFFER);

    /** Below this, a copy costs less than another piece in a gathering write. */
    private static final int MIN_UNCOPIED_BYTES = 4096;

    boolean isCopied() {
        return sizeInBytes() < MIN_UNCOPIED_BYTES;
    }

    @Override
    public int sizeInBytes() {
        return batches.readableBytes();
    }

    @Override
    public RecordsSend<? extends BaseRecords> toSend() {
        throw new UnsupportedOperationException("only ResponseWriter sends fetched records");
    }
}
