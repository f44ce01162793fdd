package dev.millrace.chaos.sim;

import dev.millrace.broker.AppendOutcome;
import dev.millrace.chaos.history.Sender;
import dev.millrace.proto.PartitionId;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** One batch that no other equals, and what its sender has been told, over all attempts. */
public final class Write {
    private static final int CODEC_ODDS = 3;

    private final Ledger.Account account;
    /** Its records have this value in the history, and the next ones. */
    private final int firstValue;

    private final int recordCount;
    private final int bodyBytes;
    private long producerId = Batch.NO_PRODUCER;
    private int baseSequence;
    private int attempts;
    private int refusals;
    private OptionalLong acknowledgedOffset = OptionalLong.empty();
    private @Nullable AppendOutcome lastOutcome;

    Write(Ledger.Account account, Sender sender, int recordCount, int bodyBytes) {
        this.account = account;
        this.firstValue = sender.send();
        this.recordCount = recordCount;
        this.bodyBytes = bodyBytes;
        for (int i = 1; i < recordCount; i++) {
            sender.send();
        }
    }

    void stamp(long producerId, int baseSequence) {
        this.producerId = producerId;
        this.baseSequence = baseSequence;
    }

    /** The bytes for one more try. */
    ByteBuffer attempt() {
        attempts++;
        BatchBuilder builder = new BatchBuilder();
        for (int value = firstValue; value < firstValue + recordCount; value++) {
            Payload payload = account.payload(value, bodyBytes);
            builder.append(payload.timestampMs, payload.key, payload.body, payload.headers);
        }
        Batch batch = builder.build(codec());
        if (producerId != Batch.NO_PRODUCER) {
            batch.stamp(producerId, (short) 0, baseSequence);
        }
        return batch.bytes();
    }

    /** Only where batches may be rewritten, and only now and then, since it is dear. */
    private Codec codec() {
        Codec[] codecs = Codec.values();
        int dice = firstValue % (CODEC_ODDS * codecs.length);
        return account.lifetime().isPresent() && dice < codecs.length ? codecs[dice] : Codec.NONE;
    }

    void answered(AppendOutcome outcome) {
        lastOutcome = outcome;
        refusals += outcome instanceof AppendOutcome.Refused ? 1 : 0;
        if (outcome instanceof AppendOutcome.Done done) {
            acknowledgedOffset = OptionalLong.of(done.baseOffset());
            for (int i = 0; i < recordCount; i++) {
                account.acknowledged(firstValue + i, done.baseOffset() + i);
            }
        } else if (producerId == Batch.NO_PRODUCER) {
            for (int i = 0; i < recordCount; i++) {
                account.failed(firstValue + i, !wasRefused());
            }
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

    PartitionId partition() {
        return account.id;
    }

    int recordCount() {
        return recordCount;
    }

    @Override
    public String toString() {
        return "write " + firstValue + " to " + account.id + " (producer " + producerId + ", sequence " + baseSequence
                + (wasAcknowledged() ? ", acknowledged at " + acknowledgedOffset.getAsLong() : ", " + lastOutcome)
                + ")";
    }
}
