package dev.millrace.chaos.sim;

import dev.millrace.broker.AppendOutcome;
import dev.millrace.proto.PartitionId;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import dev.millrace.records.RecordCursor;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** One batch that no other equals, and what its sender has been told, over all attempts. */
public final class Write {
    private static final long TIMESTAMP_MS = 1_800_000_000_000L;

    private final int id;
    private final PartitionId partition;
    private final int recordCount;
    private final int valueBytes;
    private long producerId = Batch.NO_PRODUCER;
    private int baseSequence;
    private int attempts;
    private int refusals;
    private OptionalLong acknowledgedOffset = OptionalLong.empty();
    private @Nullable AppendOutcome lastOutcome;

    Write(int id, PartitionId partition, int recordCount, int valueBytes) {
        this.id = id;
        this.partition = partition;
        this.recordCount = recordCount;
        this.valueBytes = valueBytes;
    }

    /** The id of the write that made this batch. */
    static int idOf(Batch batch) {
        RecordCursor records = new RecordCursor(batch);
        records.next();
        ByteBuffer key = Objects.requireNonNull(records.key());
        return key.getInt(key.position());
    }

    void stamp(long producerId, int baseSequence) {
        this.producerId = producerId;
        this.baseSequence = baseSequence;
    }

    /** The bytes for one more try. */
    ByteBuffer attempt() {
        attempts++;
        byte[] key = ByteBuffer.allocate(Integer.BYTES).putInt(id).array();
        byte[] value = new byte[valueBytes];
        Arrays.fill(value, (byte) id);
        BatchBuilder builder = new BatchBuilder();
        for (int i = 0; i < recordCount; i++) {
            builder.append(TIMESTAMP_MS + id, key, value);
        }
        Batch batch = builder.build(Codec.NONE);
        if (producerId != Batch.NO_PRODUCER) {
            batch.stamp(producerId, (short) 0, baseSequence);
        }
        return batch.bytes();
    }

    void answered(AppendOutcome outcome) {
        lastOutcome = outcome;
        if (outcome instanceof AppendOutcome.Refused) {
            refusals++;
        } else if (outcome instanceof AppendOutcome.Done done) {
            if (acknowledgedOffset.orElse(done.baseOffset()) != done.baseOffset()) {
                throw new AssertionError(this + " was acknowledged again, at " + done.baseOffset());
            }
            acknowledgedOffset = OptionalLong.of(done.baseOffset());
        }
    }

    public Optional<AppendOutcome> lastOutcome() {
        return Optional.ofNullable(lastOutcome);
    }

    public boolean wasAcknowledged() {
        return acknowledgedOffset.isPresent();
    }

    /** Whether every attempt was certainly not written. */
    public boolean wasRefused() {
        return refusals == attempts;
    }

    public OptionalLong acknowledgedOffset() {
        return acknowledgedOffset;
    }

    int id() {
        return id;
    }

    PartitionId partition() {
        return partition;
    }

    long producerId() {
        return producerId;
    }

    int recordCount() {
        return recordCount;
    }

    @Override
    public String toString() {
        return "write " + id + " to " + partition + " (producer " + producerId + ", sequence " + baseSequence
                + (wasAcknowledged() ? ", acknowledged at " + acknowledgedOffset.getAsLong() : ", " + lastOutcome)
                + ")";
    }
}
