package dev.millrace.records;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import java.nio.ByteBuffer;
import org.xerial.snappy.SnappyError;

/**
 * How a topic stores what its producers compress in another way.
 *
 * @param level as {@link Codec#defaultLevel} numbers them
 */
public record Recompression(Codec codec, int level, int maxBatchBytes) {
    /** A valid batch's header and records in this codec, in heap memory of its own. It may take long; it never throws. */
    public Result<Batch> apply(Batch batch) {
        try {
            return Result.ok(withRecords(batch, compress(decompress(batch))));
        } catch (MalformedBatchException e) {
            return e.failure().asResult();
        } catch (LinkageError | SnappyError e) {
            return codec.unavailable().failure().asResult();
        }
    }

    private static ByteBuffer decompress(Batch batch) {
        ByteBuffer body = batch.bytes().position(Batch.HEADER_BYTES);
        var plain = new ByteSink(body.remaining());
        if (batch.codec() == Codec.NONE) {
            plain.write(body);
        } else {
            batch.codec().decompress(body, plain);
        }
        return plain.written();
    }

    private ByteBuffer compress(ByteBuffer plain) {
        if (codec == Codec.NONE) {
            return plain;
        }
        Framing.requireWithinLimit(plain.remaining()); // Or no reader would decompress it.
        var out = new ByteSink(0);
        codec.compress(plain, level, out);
        return out.written();
    }

    /** The size is checked before the copy, since a small batch may have grown a thousandfold. */
    private Batch withRecords(Batch batch, ByteBuffer records) {
        int sizeBytes = Batch.HEADER_BYTES + records.remaining();
        if (sizeBytes > maxBatchBytes) {
            throw new MalformedBatchException(
                    ErrorCode.BATCH_TOO_LARGE,
                    "in the topic's compression.type, " + codec + ", the batch has " + sizeBytes
                            + " bytes and the limit is " + maxBatchBytes
                            + "; send smaller batches or raise the topic's max.message.bytes");
        }
        int attributes = (batch.attributes() & ~Batch.CODEC_BITS) | codec.id();
        return Batch.sealed(ByteBuffer.allocate(sizeBytes)
                .put(batch.header())
                .put(records)
                .flip()
                .putShort(Batch.ATTRIBUTES, (short) attributes));
    }
}
