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
            Batch stored = recompress(batch);
            return stored.sizeBytes() <= maxBatchBytes
                    ? Result.ok(stored)
                    : ErrorCode.BATCH_TOO_LARGE
                            .because("in the topic's compression.type, " + codec + ", the batch has "
                                    + stored.sizeBytes() + " bytes and the limit is " + maxBatchBytes
                                    + "; send smaller batches or raise the topic's max.message.bytes")
                            .asResult();
        } catch (MalformedBatchException e) {
            return e.failure().asResult();
        } catch (LinkageError | SnappyError e) {
            return codec.unavailable().failure().asResult();
        }
    }

    private Batch recompress(Batch batch) {
        ByteBuffer body = batch.bytes().position(Batch.HEADER_BYTES);
        var plain = new ByteSink(body.remaining());
        if (batch.codec() == Codec.NONE) {
            plain.write(body);
        } else {
            batch.codec().decompress(body, plain);
        }
        var out = new ByteSink(batch.sizeBytes());
        out.write(batch.header());
        if (codec == Codec.NONE) {
            out.write(plain.written());
        } else {
            Framing.requireWithinLimit(plain.size()); // Or no reader would decompress it.
            codec.compress(plain.written(), level, out);
        }
        int attributes = (batch.attributes() & ~Batch.CODEC_BITS) | codec.id();
        return Batch.sealed(ByteBuffer.wrap(out.copy()).putShort(Batch.ATTRIBUTES, (short) attributes));
    }
}
