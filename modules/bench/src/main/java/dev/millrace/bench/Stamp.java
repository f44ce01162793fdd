package dev.millrace.bench;

import java.nio.ByteBuffer;

/**
 * The head of each record's value, by which the reader times it and checks its place.
 *
 * @param sequence counts one producer's records in one partition, from 0
 * @param dueNanos when the record should have been sent, on this JVM's clock
 */
record Stamp(int producer, long sequence, long dueNanos) {
    static final int BYTES = Integer.BYTES + 2 * Long.BYTES;

    static Stamp of(byte[] value) {
        ByteBuffer bytes = ByteBuffer.wrap(value);
        return new Stamp(bytes.getInt(), bytes.getLong(), bytes.getLong());
    }

    void writeTo(byte[] value) {
        ByteBuffer.wrap(value).putInt(producer).putLong(sequence).putLong(dueNanos);
    }
}
