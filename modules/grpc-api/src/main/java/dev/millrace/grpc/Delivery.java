package dev.millrace.grpc;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.millrace.broker.Fetched;
import dev.millrace.proto.v1.Record;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchFilter;
import dev.millrace.records.Header;
import dev.millrace.records.RecordCursor;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a poll brought for one partition, on its way to a client: as it is, or as plain records, some at a time. */
final class Delivery implements AutoCloseable {
    /** A record's tag and length in a response. */
    private static final int RECORD_FRAMING_BYTES = 4;

    private final Fetched fetched;
    private long offset;
    private @Nullable RecordCursor cursor;
    private @Nullable ByteBuffer unopened;
    private @Nullable Record next;

    /** Takes over the batches. Records below the offset are passed over. */
    Delivery(Fetched fetched, long offset) {
        this.fetched = fetched;
        this.offset = offset;
    }

    Fetched fetched() {
        return fetched;
    }

    /** The first offset that has not been taken. */
    long offset() {
        return offset;
    }

    /** Takes all the batches, as a view that is good until {@link #close}. */
    ByteString takeBatches() {
        offset = Math.max(offset, fetched.nextOffset());
        ByteBuf batches = fetched.batches();
        if (bytesToRewrite() > 0) {
            return withoutDeleted(batches.nioBuffer().slice());
        }
        return ByteString.copyFrom(Arrays.stream(batches.nioBuffers()) // This joins them without a copy.
                .map(UnsafeByteOperations::unsafeWrap)
                .toList());
    }

    /** The size of the first batch if the log starts inside it, so that it must be built anew; otherwise 0. */
    int bytesToRewrite() {
        ByteBuf batches = fetched.batches();
        return batches.isReadable() && batches.getLong(batches.readerIndex()) < fetched.logStart()
                ? Batch.sizeAt(
                        batches.nioBuffer(batches.readerIndex(), Batch.PREFIX_BYTES)
                                .slice(),
                        0)
                : 0;
    }

    private ByteString withoutDeleted(ByteBuffer batches) {
        Batch first = Batch.at(batches, 0);
        Batch kept = new BatchFilter(Integer.MAX_VALUE).filter(first, record -> record.offset() >= fetched.logStart());
        return UnsafeByteOperations.unsafeWrap(kept.bytes())
                .concat(UnsafeByteOperations.unsafeWrap(batches.position(first.sizeBytes())));
    }

    /** What the next record adds to a response, or 0 if there is none. */
    int nextRecordBytes() {
        if (next == null) {
            next = read();
        }
        if (next == null) {
            offset = Math.max(offset, fetched.nextOffset());
            return 0;
        }
        return next.getSerializedSize() + RECORD_FRAMING_BYTES;
    }

    /** Takes records while they fit, and answers with their size. With {@code atLeastOne}, the first always fits. */
    int takeRecords(int maxBytes, int maxRecords, boolean atLeastOne, Consumer<Record> sink) {
        int takenBytes = 0;
        for (int taken = 0; ; taken++) {
            int sizeBytes = nextRecordBytes();
            Record record = next;
            boolean fits = takenBytes + sizeBytes <= maxBytes || (atLeastOne && taken == 0);
            if (record == null || !fits || taken == maxRecords) {
                return takenBytes;
            }
            sink.accept(record);
            takenBytes += sizeBytes;
            offset = record.getOffset() + 1;
            next = null;
        }
    }

    @Override
    public void close() {
        fetched.batches().release();
    }

    private @Nullable Record read() {
        if (cursor == null || unopened == null) {
            cursor = new RecordCursor();
            unopened = fetched.batches().nioBuffer().slice();
        }
        while (true) {
            while (cursor.next()) {
                if (cursor.offset() >= offset) {
                    return toRecord(cursor);
                }
            }
            if (!unopened.hasRemaining()) {
                return null;
            }
            Batch batch = Batch.at(unopened, unopened.position());
            unopened.position(unopened.position() + batch.sizeBytes());
            if (!batch.isControl()) {
                cursor.open(batch);
            }
        }
    }

    private static Record toRecord(RecordCursor cursor) {
        Record.Builder record = Record.newBuilder().setOffset(cursor.offset()).setTimestampMs(cursor.timestamp());
        setUnlessNull(cursor.copyKey(), record::setKey);
        setUnlessNull(cursor.copyValue(), record::setValue);
        for (Header header : cursor.headers()) {
            setUnlessNull(header.value(), record.addHeadersBuilder().setKey(header.name())::setValue);
        }
        return record.build();
    }

    private static void setUnlessNull(byte @Nullable [] bytes, Consumer<ByteString> field) {
        if (bytes != null) {
            field.accept(UnsafeByteOperations.unsafeWrap(bytes));
        }
    }
}
