package dev.millrace.broker;

import dev.millrace.metadata.TopicSettings;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchValidator;
import dev.millrace.records.RecordRules;
import dev.millrace.storage.SequenceCheck;
import java.nio.ByteBuffer;

/** Decides whether a client's bytes are a batch that the topic takes. */
final class Reception {
    private Reception() {}

    static Result<Batch> check(ByteBuffer bytes, PartitionLeader leader, long wallTimeMs) {
        if (leader.isInternal()) {
            return ErrorCode.INVALID_TOPIC_NAME
                    .because("the topic is internal: clients can read it, but only brokers write to it")
                    .asResult();
        }
        TopicSettings settings = leader.settings();
        Result<Batch> batch = BatchValidator.validate(bytes, settings.maxBatchBytes(), rules(settings, wallTimeMs));
        if (batch.isOk() || batch.failure().records().isEmpty()) {
            return batch;
        }
        // The clock or the settings may have moved since a first try was written, and its producer must hear that it
        // was.
        Batch wellFormed = Batch.at(bytes, bytes.position());
        return leader.log().checkSequence(wellFormed) instanceof SequenceCheck.Duplicate
                ? BatchValidator.validate(bytes, settings.maxBatchBytes())
                : batch;
    }

    private static RecordRules rules(TopicSettings settings, long wallTimeMs) {
        boolean ignoresTimestamps = settings.usesAppendTime();
        return new RecordRules(
                settings.compacts(),
                settings.maxDecompressedBytes(),
                wallTimeMs,
                ignoresTimestamps ? Long.MAX_VALUE : settings.timestampBeforeMaxMs(),
                ignoresTimestamps ? Long.MAX_VALUE : settings.timestampAfterMaxMs());
    }
}
