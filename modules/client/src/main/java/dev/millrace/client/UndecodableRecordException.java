package dev.millrace.client;

/**
 * A {@link Serializer} has refused a record's key or value. The record is as its producer wrote it, and the consumer is
 * not affected: to skip the record, catch this and go on with the next.
 */
public final class UndecodableRecordException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String topic;
    private final int index;
    private final long offset;

    UndecodableRecordException(String part, StoredRecord record, Exception cause) {
        super(
                "cannot deserialize the " + part + " at offset " + record.offset() + " of " + record.partition() + ": "
                        + (cause.getMessage() == null ? cause : cause.getMessage()),
                cause);
        this.topic = record.partition().topic();
        this.index = record.partition().index();
        this.offset = record.offset();
    }

    /** Where the record is. */
    public TopicPartition partition() {
        return new TopicPartition(topic, index);
    }

    /** The record's own offset. */
    public long offset() {
        return offset;
    }
}
