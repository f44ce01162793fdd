package dev.millrace.chaos.sim;

import dev.millrace.records.Batch;
import dev.millrace.records.RecordCursor;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A batch as a reader found it: where it lies, and its records. */
record Placed(long baseOffset, long end, int leaderEpoch, List<Shown> records) {
    /** Fails unless the bytes are whole, intact batches. */
    static List<Placed> parse(ByteBuf batches) {
        ByteBuffer bytes = batches.nioBuffer().slice();
        List<Placed> found = new ArrayList<>();
        for (int position = 0; position < bytes.limit(); position += Batch.sizeAt(bytes, position)) {
            if (!Batch.fitsAt(bytes, position) || !Batch.at(bytes, position).isIntact()) {
                throw new AssertionError("a reader was given a damaged batch, after " + found);
            }
            Batch batch = Batch.at(bytes, position);
            found.add(new Placed(batch.baseOffset(), batch.endOffset(), batch.leaderEpoch(), recordsIn(batch)));
        }
        return found;
    }

    private static List<Shown> recordsIn(Batch batch) {
        List<Shown> found = new ArrayList<>();
        RecordCursor records = new RecordCursor(batch);
        while (records.next()) {
            int value = Payload.valueOf(records.key(), records.value(), records.headers());
            found.add(new Shown(records.offset(), records.timestamp(), value));
        }
        records.release();
        return found;
    }
}
